"""Finds problems in the raw export of a labelling tool, such as Label Studio, doccano, Prodigy or MTurk."""

import re
from collections.abc import Iterator

import numpy as np

from dataworth.measuring.data.columns import MOST_ANNOTATIONS, Columns
from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import Values, as_values, factorize, is_frame
from dataworth.measuring.data.labels import Labels
from dataworth.model.checks import Ints
from dataworth.model.notice import Notice
from dataworth.model.wording import listed

# Names are compared in lower case, without underscores and spaces, and up to the first dot.
_TOOL_COLUMN = re.compile(
    r"(annotat(or|ion)|labell?er|worker|assignment|hit(type)?)id|annotator\w*|labell?er\d*|completedby"
    r"|annotations|annotation(time|approver)|(annotated|labell?ed)by"
    r"|(input|task)hash|viewid|worktimeinseconds|wascancelled|(total|cancelled)annotations"
)
# Other tables use these names too: a hotel booking has a lead time.
_POSSIBLE_TOOL_COLUMN = re.compile(
    r"(task|inner|session|project|item|example)?id|leadtime|time(taken|spent)|(creat|updat)ed(at|by)|timestamp"
    r"|user(name)?|rater|worker|agreement|answer|accept|options|config|meta|comments?|predictions|drafts"
    r"|groundtruth|project|reviewer|flagged|cats"
)
_SPAN_FIELD = re.compile(r"entities|spans|relations|bbox(es)?|boxes")
_ITEM_FIELD = re.compile(r"(data|input)\.", re.IGNORECASE)
_ITEM_NAME = re.compile(r"(task|hit|item|example|doc|document|sample|text|image)?id|item|task|inputhash")
_SPAN_CELL = re.compile(r"""\[\s*(\{.*["'](start|\w*labels)\w*["']|[\[(]\d+, ?\d+, ?["'])""")
_DECISION_NAME = re.compile(
    r"(assignment|review|annotation|label)?(status|state|answer|decision)|review|lastaction"
)
_ACCEPTED = re.compile(r"accept(ed)?|approved?|submitted|completed?|done|annotated", re.IGNORECASE)
_REJECTED = re.compile(r"reject(ed)?|discarded|cancell?ed", re.IGNORECASE)
# MTurk writes {} for a question that was not answered.
_SKIPPED = re.compile(r"ignored?|skip(ped)?|\{\}", re.IGNORECASE)
# Warn if this share of the rows repeats an item. Ordinary texts recur too, so their limit is higher.
_REPEATED_SHARE_OF_KNOWN_ITEMS, _REPEATED_SHARE = 0.05, 0.4


def find_annotation_faults(data: Dataset, labels: Labels) -> list[Notice]:
    notices = list(_label_sets(labels))
    if is_frame(data.table):
        export = _Export(data)
        notices += [*export.tool_features(), *export.repeated_items(), *export.rejected_rows()]
    return notices


class _Export:
    """Looks at the whole table, since an unused column may still name the item or reject a row."""

    def __init__(self, data: Dataset) -> None:
        self.data, self.rows = data, data.positions[: data.owned]
        self.keys = {str(name): name for name in data.table.columns}
        self.is_export = any(_TOOL_COLUMN.fullmatch(_normalised(name)) for name in self.keys)
        self.has_item_fields = self.is_export and any(map(_ITEM_FIELD.match, self.keys))
        span_fields = {_normalised(name) for name in _span_columns(data.columns)}
        self.tool_columns = [
            name
            for name in data.columns.names
            if _normalised(name) in span_fields or self._is_tool_column(name)
        ]

    def tool_features(self) -> Iterator[Notice]:
        if not self.tool_columns:
            return
        fields = dict.fromkeys(name.partition(".")[0] for name in self.tool_columns)
        names = [*self.data.columns.names_of("text"), *self.data.columns.names, "COL"]
        example = next(name for name in names if name not in self.tool_columns)
        yield Notice(
            "annotation-columns",
            f"The features include {listed(map(repr, fields), 8)}, which the labelling tool or the "
            "annotator seems to have added. New examples will not have such values, so the measured loss "
            f"may be far too low. Choose the features, as in --feature {example}, or leave these out with "
            "--drop (features= or drop= in Python).",
            serious=True,
        )

    def repeated_items(self) -> Iterator[Notice]:
        owned, groups = self.data.owned, self.data.groups
        if (column := self._item_column()) is None:
            return
        items = self._codes(column)
        copies = np.bincount(items)[items]
        # A stock phrase, such as "no comment given", may recur far more often than an item is annotated.
        share = np.mean((copies > 1) & (self.is_export | (copies <= MOST_ANNOTATIONS)))
        naming = _ITEM_NAME.fullmatch(_normalised(column))
        if share < (_REPEATED_SHARE_OF_KNOWN_ITEMS if self.is_export or naming else _REPEATED_SHARE) or (
            groups is not None and _determines(items, groups[:owned])
        ):
            return
        or_group = f", or keep them together with --group {column} (groups= in Python)" if naming else ""
        yield Notice(
            "repeated-items",
            f"{owned:,} rows hold only {items.max() + 1:,} items, so fits are tested on items that they "
            "were trained on, and the measured loss is too low. Merge the rows of each item with "
            f"--merge-by {column} (merge_by= of read_table){or_group}.",
            serious=True,
        )

    def rejected_rows(self) -> Iterator[Notice]:
        is_labelling = self.is_export or self.data.columns.texts.size
        for name in self.keys:
            last = _normalised(name.rpartition(".")[2])
            is_flag = re.fullmatch(r"(was|is)?(cancell?ed|skipped|rejected)", last) and self.is_export
            is_target = name == self.data.target
            # An MTurk requester rejects an assignment by giving a reason in this column.
            has_reasons = name == "Reject" and self.is_export and not is_target
            if not (
                is_flag
                or has_reasons
                or last == "answer"
                or (is_labelling and (is_target or _DECISION_NAME.fullmatch(last)))
            ):
                continue
            levels, codes = factorize(self._values(name))
            texts = [str(level) for level in levels[:20]]
            if has_reasons:
                bad = [bool(text) for text in texts]
            elif is_flag and not is_target:
                bad = [text.lower() in ("true", "1", "1.0", "yes") for text in texts]
            elif is_target:  # Rejected may well be a class.
                bad = [
                    bool(_SKIPPED.fullmatch(text)) and (self.is_export or last == "answer") for text in texts
                ]
            else:
                bad = [bool(_SKIPPED.fullmatch(text) or _REJECTED.fullmatch(text)) for text in texts]
            good = [text for text, is_bad in zip(texts, bad, strict=True) if not is_bad] or [""]
            if any(bad) and (self.is_export or is_target or any(map(_ACCEPTED.fullmatch, good))):
                wanted = " ".join(f"--where {name}={text}" for text in good[:4])
                yield Notice(
                    "rejected-labels",
                    f"Column {name!r} marks {np.isin(codes, np.flatnonzero(bad)).sum():,} of {len(codes):,} "
                    f"rows as rejected or skipped, but they count as labelled. Keep the others with {wanted} "
                    "(where= of read_table).",
                    serious=True,
                )

    def _item_column(self) -> str | None:
        """The column that identifies an item: an id whose rows have equal features, or else a text."""
        table = self.data.columns
        own = [name for name in table.names if name in self.keys and name not in self.tool_columns]
        texts = [name for name in table.names_of("text") if name in own]
        content = texts or [name for name in own if not _POSSIBLE_TOOL_COLUMN.fullmatch(_normalised(name))]
        ids = [name for name in self.keys if "." not in name and _ITEM_NAME.fullmatch(_normalised(name))]
        ids = [name for name in ids if self._codes(name).max() + 1 < len(self.rows)]
        if not content or not (ids or texts or self.is_export):
            return None
        features = _combined([factorize(self._values(name))[1] for name in content[:50]])
        # In an ordinary table, the features must also tell most items apart.
        is_labelling = bool(texts) or self.is_export
        for name in ids:
            items = self._codes(name)
            if _determines(items, features) and (is_labelling or 2 * features.max() > items.max()):
                return name
        if not is_labelling or features.max() + 1 < features.size / MOST_ANNOTATIONS:
            return None
        words = [name for name in content[:50] if name not in table.names_of("number")]
        return next((name for name in words if _determines(self._codes(name), features)), None)

    def _is_tool_column(self, name: str) -> bool:
        if self.has_item_fields:
            return not _ITEM_FIELD.match(name)
        if _normalised(name) == "comments" and {"id", "text", "Comments"} <= self.keys.keys():  # doccano
            return name not in self.keys or any(factorize(self._values(name))[0])
        return bool(
            _TOOL_COLUMN.fullmatch(_normalised(name))
            or (self.is_export and _POSSIBLE_TOOL_COLUMN.fullmatch(_normalised(name)))
        )

    def _values(self, name: str) -> Values:
        return as_values(self.data.table[self.keys[name]])[self.rows]

    def _codes(self, name: str) -> Ints:
        """A number from 0 for each value. Each missing value has its own."""
        levels, codes = factorize(self._values(name))
        return np.where(codes < 0, len(levels) + np.cumsum(codes < 0) - 1, codes)


def _normalised(name: str) -> str:
    return re.sub(r"[\s_]", "", name.partition(".")[0].lower())


def _span_columns(table: Columns) -> Iterator[str]:
    """The columns that hold annotated spans, as a flattened nested field or as JSON in a cell."""
    samples = [*(levels[:20] for levels in table.levels), *table.texts[:50].T]
    for name, cells in zip([*table.names_of("category"), *table.names_of("text")], samples, strict=True):
        if re.search(r"\.\d+\.2$", name) or any(map(_SPAN_CELL.match, cells)):
            yield name
    for name in table.names:
        if re.search(r"\.\d+\.start(_offset)?$", name) or (
            "." in name and _SPAN_FIELD.fullmatch(_normalised(name))
        ):
            yield name


def _combined(columns: list[Ints]) -> Ints:
    """A code for each distinct combination of the columns' values."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def _determines(keys: Ints, values: Ints) -> bool:
    """Whether rows with equal keys have equal values."""
    return bool(_combined([keys, values]).max() == keys.max())


def _label_sets(labels: Labels) -> Iterator[Notice]:
    """Finds two classes that are one set of labels in two orders, as "billing#login" and "login#billing"."""
    sets = {name: tuple(sorted(re.findall(r"\w+", name))) for name in labels.class_counts or ()}
    singles = {parts[0] for parts in sets.values() if len(parts) == 1 and not parts[0].isdecimal()}
    first: dict[tuple[str, ...], str] = {}
    for name, parts in sets.items():
        is_list = bool(singles.intersection(parts)) or re.search(r"[\[#|;]", name)
        if len(parts) > 1 and is_list and first.setdefault(parts, name) != name:
            yield Notice(
                "multi-label",
                f"The target seems to be multi-label, and {first[parts]!r} and {name!r} count as two "
                "classes. Give a list of labels for each row, or on the command line --label-separator. For "
                "a campaign or a pool, write each set of labels in one order.",
                serious=True,
            )
            return
