package corral.benchmark.report;

import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Doubles;
import com.google.errorprone.annotations.FormatMethod;
import corral.benchmark.rig.Recording;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;

/** p99 over time as SVG: a panel per run, all on one log axis. Its own background suits a light or a dark page. */
public final class Chart {
    private static final int WIDTH = 880;
    private static final int LEFT = 250;
    private static final int RIGHT = WIDTH - 24;
    private static final int TOP = 52;
    private static final int PANEL = 64;
    private static final int GAP = 16;

    /** From 0.1 ms to 10 s. */
    private static final int DECADES = 5;

    private record Panel(String name, String note, SortedMap<Duration, Duration> p99) {}

    private final String title;
    private final Duration length;
    private final Duration slice;
    private final List<Panel> panels = new ArrayList<>();

    Chart(String title, Duration length, Duration slice) {
        this.title = title;
        this.length = length;
        this.slice = slice;
    }

    public void panel(String name, String note, Recording recording) {
        panels.add(new Panel(name, note, recording.p99Every(slice).headMap(length)));
    }

    String svg() {
        int bottom = TOP + panels.size() * (PANEL + GAP);
        StringBuilder svg = new StringBuilder(format("""
                <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %1$d %2$d" width="%1$d" height="%2$d" role="img"
                     font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#57606a">
                <title>%3$s</title>
                <rect x="0.5" y="0.5" width="%4$d" height="%5$d" rx="8" fill="#fff" stroke="#d0d7de"/>
                <text x="20" y="30" font-size="15" font-weight="bold" fill="#1f2328">%3$s</text>
                """, WIDTH, bottom + 20, title, WIDTH - 1, bottom + 19));
        for (int index = 0; index < panels.size(); index++) {
            svg.append(draw(panels.get(index), TOP + index * (PANEL + GAP)));
        }
        for (Duration at = Duration.ZERO; at.compareTo(length) <= 0; at = at.plusSeconds(2)) {
            svg.append(format(
                    "<text x='%.1f' y='%d' text-anchor='middle'>%d s</text>\n", x(at), bottom + 2, at.toSeconds()));
        }
        return svg.append("</svg>\n").toString();
    }

    private String draw(Panel panel, int top) {
        String steps = panel.p99().entrySet().stream()
                .map(point -> format(
                        "L%.1f %.1f H%.1f",
                        x(point.getKey()), y(point.getValue()), x(point.getKey().plus(slice))))
                .collect(joining(" "));
        return format(
                """
                <g transform="translate(0 %d)">
                <text x="20" y="28" font-size="14" font-weight="bold" fill="#1f2328">%s</text>
                <text x="20" y="46">%s</text>
                %s%s%s<path d="M%d %d %s V%d Z" fill="#0969da" fill-opacity="0.75"/>
                </g>
                """,
                top,
                panel.name(),
                panel.note(),
                gridLine(Duration.ofMillis(1), "1 ms"),
                gridLine(Duration.ofMillis(100), "100 ms"),
                gridLine(Duration.ofSeconds(10), "10 s"),
                LEFT,
                PANEL,
                steps,
                PANEL);
    }

    private static String gridLine(Duration at, String label) {
        return format("""
                <path d="M%d %.1f H%d" stroke="#d8dee4"/>
                <text x="%d" y="%.1f" font-size="10" text-anchor="end">%s</text>
                """, LEFT, y(at), RIGHT, LEFT - 6, y(at) + 3, label);
    }

    private double x(Duration at) {
        return LEFT + (double) (RIGHT - LEFT) * at.toMillis() / length.toMillis();
    }

    private static double y(Duration latency) {
        double decades = Math.log10(latency.toNanos() / 1e5);
        return PANEL * (1 - Doubles.constrainToRange(decades / DECADES, 0, 1));
    }

    @FormatMethod
    private static String format(String template, Object... values) {
        return String.format(Locale.ROOT, template, values);
    }
}
