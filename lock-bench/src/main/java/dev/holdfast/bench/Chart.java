package dev.holdfast.bench;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/** The results as SVG: Holdfast and the fastest rival as two dots on a logarithmic axis. */
final class Chart {
  private static final int LEFT = 170;
  private static final int DECADE = 104;
  private static final int FIRST_DECADE = 1;
  private static final int LAST_DECADE = 6;
  private static final int TOP = 56;
  private static final int ROW = 22;
  private static final String OURS = "#0b6bcb";
  private static final String RIVAL = "#c2570c";

  private final StringBuilder marks = new StringBuilder();

  private Chart() {}

  static String of(Results results) {
    Chart chart = new Chart();
    int y = TOP;
    for (Store store : Store.values()) {
      for (Workload workload : Workload.values()) {
        Results.Match match = results.match(store, workload).orElse(null);
        if (match != null) {
          chart.row(y, store.label + ", " + workload.label(), match);
          y += ROW;
        }
      }
      y += ROW / 2;
    }
    return chart.framed(y);
  }

  private void row(int y, String label, Results.Match match) {
    double ours = x(match.ours().summary().perSecond());
    double rival = x(match.rival().summary().perSecond());
    text(LEFT - 14, y + 4, "end", label);
    add("<path d='M%.1f %dH%.1f' stroke='#999' stroke-width='2'/>", rival, y, ours);
    dot(rival, y, RIVAL);
    dot(ours, y, OURS);
    text(Math.max(ours, rival) + 11, y + 4, "start", Tables.times(match.ratio()));
  }

  private String framed(int bottom) {
    String rows = marks.toString();
    marks.setLength(0);
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 %d' font-family='sans-serif'"
            + " font-size='13'><rect width='100%%' height='100%%' fill='#fff'/>",
        bottom + 40);
    for (int decade = FIRST_DECADE; decade <= LAST_DECADE; decade++) {
      double value = Math.pow(10, decade);
      add("<path d='M%.1f %dV%d' stroke='#e2e2e2'/>", x(value), TOP - 14, bottom - 14);
      text(x(value), bottom + 4, "middle", String.format(Locale.ROOT, "%,.0f", value));
    }
    text(LEFT + 2.5 * DECADE, bottom + 28, "middle", "acquisitions per second");
    dot(LEFT, 20, OURS);
    text(LEFT + 11, 24, "start", "Holdfast");
    dot(LEFT + 100, 20, RIVAL);
    text(LEFT + 111, 24, "start", "fastest rival library");
    return marks + rows + "</svg>\n";
  }

  private static double x(double perSecond) {
    return LEFT + DECADE * Math.max(0, Math.log10(perSecond) - FIRST_DECADE);
  }

  private void dot(double x, int y, String colour) {
    add("<circle cx='%.1f' cy='%d' r='5' fill='%s'/>", x, y, colour);
  }

  private void text(double x, int y, String anchor, String text) {
    add("<text x='%.1f' y='%d' text-anchor='%s'>%s</text>", x, y, anchor, text);
  }

  @FormatMethod
  private void add(String format, Object... values) {
    marks.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
