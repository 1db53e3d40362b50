import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Constructor;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import weka.classifiers.trees.J48;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Utils;

/**
 * Answers the requests of jvm.py until standard input ends. It keeps nothing between them.
 *
 * <p>A request is 'T' with J48's options, or 'P' with a serialised tree, and then a table. An answer is
 * whether it succeeded, a length, and that many bytes.
 */
public class J48Server {
    private static final int WARM_UP_FITS = 12;
    private static final int WARM_UP_ROWS = 500;
    private static Constructor<?> weightedRow;

    public static void main(String[] arguments) throws Exception {
        var in = new DataInputStream(new BufferedInputStream(System.in, 1 << 16));
        var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)));
        System.setOut(System.err);
        // Instance became an interface in Weka 3.7.
        var rowClass = Instance.class.isInterface() ? Class.forName("weka.core.DenseInstance") : Instance.class;
        weightedRow = rowClass.getConstructor(double.class, double[].class);
        warmUp();
        for (int job; (job = in.read()) != -1; out.flush()) {
            byte[] given = in.readNBytes(in.readInt());
            Instances table = readTable(in);
            byte[] answer;
            try {
                answer = job == 'T' ? train(new String(given, StandardCharsets.UTF_8), table) : predict(given, table);
                out.writeBoolean(true);
            } catch (Exception refusal) {
                answer = String.valueOf(refusal.getMessage()).getBytes(StandardCharsets.UTF_8);
                out.writeBoolean(false);
            }
            out.writeInt(answer.length);
            out.write(answer);
        }
    }

    private static byte[] train(String optionText, Instances table) throws Exception {
        J48 tree = new J48();
        String[] options = Utils.splitOptions(optionText);
        tree.setOptions(options);
        Utils.checkForRemainingOptions(options);
        var clock = ManagementFactory.getThreadMXBean();
        long started = clock.getCurrentThreadCpuTime();
        tree.buildClassifier(table);
        double seconds = (clock.getCurrentThreadCpuTime() - started) / 1e9;
        var answer = new ByteArrayOutputStream();
        new DataOutputStream(answer).writeDouble(seconds);
        try (var objects = new ObjectOutputStream(answer)) {
            objects.writeObject(tree);
        }
        return answer.toByteArray();
    }

    private static byte[] predict(byte[] serialised, Instances table) throws Exception {
        J48 tree = (J48) new ObjectInputStream(new ByteArrayInputStream(serialised)).readObject();
        ByteBuffer answer = ByteBuffer.allocate(8 * table.numInstances() * table.numClasses());
        var chances = answer.asDoubleBuffer();
        for (int row = 0; row < table.numInstances(); row++) {
            chances.put(tree.distributionForInstance(table.instance(row)));
        }
        return answer.array();
    }

    private static Instances readTable(DataInputStream in) throws Exception {
        int[] levels = new int[in.readInt()];
        for (int column = 0; column < levels.length; column++) {
            levels[column] = in.readInt();
        }
        Instances table = emptyTable(levels);
        byte[] bytes = new byte[8 * (levels.length + 1)];
        for (int left = in.readInt(); left > 0; left--) {
            in.readFully(bytes);
            double[] values = new double[levels.length];
            double weight = ByteBuffer.wrap(bytes).asDoubleBuffer().get(values).get();
            table.add((Instance) weightedRow.newInstance(weight, values));
        }
        return table;
    }

    /** A column of 0 levels is numeric. The last is the class. */
    private static Instances emptyTable(int[] levels) throws IOException {
        var header = new StringBuilder("@relation table\n");
        for (int column = 0; column < levels.length; column++) {
            var values = IntStream.range(0, levels[column]).mapToObj(Integer::toString);
            String type = levels[column] == 0 ? "numeric" : values.collect(Collectors.joining(",", "{", "}"));
            header.append("@attribute a").append(column).append(' ').append(type).append('\n');
        }
        Instances table = new Instances(new StringReader(header + "@data\n"));
        table.setClassIndex(levels.length - 1);
        return table;
    }

    /** Loads and compiles J48's code, so that the first real fit does not pay for that. */
    private static void warmUp() throws Exception {
        int[] levels = {0, 0, 0, 2, 3, 5, 2};
        Instances table = emptyTable(levels);
        Random random = new Random(0);
        for (int row = 0; row < WARM_UP_ROWS; row++) {
            double[] values = new double[levels.length];
            for (int column = 0; column < levels.length - 1; column++) {
                double value = levels[column] == 0 ? random.nextDouble() : random.nextInt(levels[column]);
                values[column] = random.nextInt(20) == 0 ? Double.NaN : value;
            }
            values[levels.length - 1] = values[0] + values[3] / 2 > random.nextDouble() * 1.5 ? 1 : 0;
            table.add((Instance) weightedRow.newInstance(1.0, values));
        }
        for (int fit = 0; fit < WARM_UP_FITS; fit++) {
            train("", table);
        }
    }
}
