package corral.benchmark.report;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Collects tables, charts and verdicts, and writes them to one folder. */
public final class Report {
    private final Path folder;
    private final String name;
    private final String setting;
    private final List<Table> tables = new ArrayList<>();
    private final Map<String, Chart> charts = new LinkedHashMap<>();
    private final Table targets = new Table("Targets", List.of("Figure", "Target", "Measured", "Verdict"));
    private boolean allMet = true;

    /** @param setting the command and the machine, which head each file */
    public Report(Path folder, String name, String setting) {
        this.folder = folder;
        this.name = name;
        this.setting = setting;
    }

    public Table table(String title, String... columns) {
        Table table = new Table(title, List.of(columns));
        tables.add(table);
        return table;
    }

    public Chart chart(String file, String title, Duration length, Duration slice) {
        Chart chart = new Chart(title, length, slice);
        charts.put(file, chart);
        return chart;
    }

    /** A ratio of speeds is noisy, so its median counts. */
    public void atLeast(String figure, double target, Spread measured) {
        judge(figure, "at least " + Table.text(target), measured, measured.median() >= target);
    }

    /** A limit must hold in every round. */
    public void atMost(String figure, double target, Spread measured) {
        judge(figure, "at most " + Table.text(target), measured, measured.max() <= target);
    }

    public void atMost(String figure, double target, double measured) {
        atMost(figure, target, Spread.of(List.of(measured)));
    }

    public boolean allMet() {
        return allMet;
    }

    public String markdown() {
        return Stream.concat(tables.stream(), Stream.of(targets))
                .filter(table -> !table.isEmpty())
                .map(Table::markdown)
                .collect(joining("\n", setting + "\n\n", ""));
    }

    /** Writes all that is known so far. */
    public void write() throws IOException {
        Files.createDirectories(folder);
        Files.writeString(folder.resolve(name + ".md"), markdown());
        for (Map.Entry<String, Chart> chart : charts.entrySet()) {
            Files.writeString(folder.resolve(chart.getKey()), chart.getValue().svg());
        }
    }

    private void judge(String figure, String target, Spread measured, boolean met) {
        targets.row(figure, target, measured, met ? "met" : "MISSED");
        allMet &= met;
    }
}
