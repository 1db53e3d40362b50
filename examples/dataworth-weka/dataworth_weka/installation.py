"""Finds Java and Weka, or says what to install."""

import hashlib
import os
import shutil
import subprocess
import zipfile
from functools import cache
from pathlib import Path

import dataworth as dw

DEBIAN_JAR = "/usr/share/java/weka.jar"
SERVER = Path(__file__).with_name("J48Server.java")
GET_JAVA = "Install a JDK, version 11 or later (on Debian or Ubuntu: apt-get install default-jre-headless)"


class WekaError(dw.DataworthError):
    """Java or Weka is missing, or Weka reported an error."""


def server_command() -> list[str]:
    """The command that starts the bridge to Weka."""
    java = _java(os.environ.get("JAVA_HOME"), os.environ.get("PATH"))
    jar = _jar(_jar_path())
    # The JVM's own warnings would otherwise go to standard output, among the answers.
    quiet = ["-Xlog:disable", "-XX:+DisplayVMOutputToStderr"]
    return [java, *quiet, "-XX:+UseSerialGC", "-Xss256m", "-Djava.awt.headless=true", "-cp", jar, str(SERVER)]


def code_digest() -> str:
    """Changes with Weka and with the bridge."""
    return hashlib.sha256(Path(_jar(_jar_path())).read_bytes() + SERVER.read_bytes()).hexdigest()


def _jar_path() -> str:
    return os.environ.get("WEKA_JAR") or DEBIAN_JAR


@cache
def _java(home: str | None, path: str | None) -> str:
    java = shutil.which("java", path=str(Path(home, "bin")) if home else path)
    if java is None:
        where = f"JAVA_HOME ({home}) has none" if home else "there is none on the PATH"
        raise WekaError(f"j48 needs Java, and {where}. {GET_JAVA}, or set JAVA_HOME.")
    modules = subprocess.run([java, "--list-modules"], capture_output=True, check=False).stdout
    if b"jdk.compiler" not in modules:
        raise WekaError(f"j48 needs a Java with the module jdk.compiler, which {java} lacks. {GET_JAVA}.")
    return java


@cache
def _jar(path: str) -> str:
    try:
        with zipfile.ZipFile(path) as jar:
            jar.getinfo("weka/classifiers/trees/J48.class")
    except (OSError, zipfile.BadZipFile, KeyError) as cause:
        problem = "does not exist" if isinstance(cause, FileNotFoundError) else "is not Weka's jar"
        raise WekaError(
            f"j48 needs Weka, and {path} {problem}. Install it (on Debian or Ubuntu: apt-get install weka), "
            "or set WEKA_JAR to the path of weka.jar."
        ) from None
    return path
