package corral.benchmark.report;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import java.math.BigDecimal;
import java.math.MathContext;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rows of results. A {@link Duration} becomes milliseconds, and a fraction keeps three digits. */
public final class Table {
    private final String title;
    private final List<String> columns;
    private final List<List<Object>> rows = new ArrayList<>();
    private String note = "";

    Table(String title, List<String> columns) {
        this.title = title;
        this.columns = columns;
    }

    /** Sets the text under the table. */
    public Table note(String text) {
        note = "\n" + text + "\n";
        return this;
    }

    public void row(Object... cells) {
        checkArgument(cells.length == columns.size(), "%s has %s columns, not %s", title, columns.size(), cells.length);
        rows.add(Stream.of(cells).map(Table::value).toList());
    }

    public static String text(Object cell) {
        Object value = value(cell);
        if (value instanceof Number number) {
            return new DecimalFormat("#,##0.####", DecimalFormatSymbols.getInstance(Locale.ROOT)).format(number);
        }
        return value.toString();
    }

    boolean isEmpty() {
        return rows.isEmpty();
    }

    /** Markdown, padded so that it reads in a terminal too. */
    String markdown() {
        List<List<String>> lines = new ArrayList<>(List.of(columns));
        rows.forEach(row -> lines.add(row.stream().map(Table::text).toList()));
        int[] widths = IntStream.range(0, columns.size())
                .map(column -> lines.stream()
                        .mapToInt(line -> line.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        lines.add(1, IntStream.of(widths).mapToObj("-"::repeat).toList());
        return lines.stream()
                .map(line -> IntStream.range(0, widths.length)
                        .mapToObj(column -> Strings.padEnd(line.get(column), widths[column], ' '))
                        .collect(joining(" | ", "| ", " |\n")))
                .collect(joining("", "## " + title + "\n\n", note));
    }

    private static Object value(Object cell) {
        if (cell instanceof Duration duration) {
            return value(duration.toNanos() / 1e6);
        }
        if (cell instanceof Double number && Double.isFinite(number)) {
            return Math.abs(number) >= 100
                    ? (Object) Math.round(number)
                    : BigDecimal.valueOf(number).round(new MathContext(3));
        }
        return cell;
    }
}
