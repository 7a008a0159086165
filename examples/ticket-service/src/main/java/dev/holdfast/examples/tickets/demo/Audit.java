package dev.holdfast.examples.tickets.demo;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Compares the database with what the buyers were told, and exits with 1 if anything is wrong.
 * Argument: a directory with each buyer's answer in a file of that buyer's name.
 */
public final class Audit {
  private final int capacity;
  private final int stock;
  private final List<Sale> sales;
  private final Map<String, String> answers;

  private record Sale(int seat, String buyer, String instance) {
    String confirmation() {
      return "seat " + seat;
    }
  }

  Audit(JdbcTemplate jdbc, Map<String, String> answers) {
    this.capacity = number(jdbc, "select capacity from event");
    this.stock = number(jdbc, "select stock from event");
    this.sales =
        jdbc.query(
            "select seat, buyer, instance from sale",
            (row, index) -> new Sale(row.getInt(1), row.getString(2), row.getString(3)));
    this.answers = answers;
  }

  public static void main(String[] arguments) throws IOException {
    Map<String, String> answers = new HashMap<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of(arguments[0]))) {
      for (Path file : files) {
        answers.put(file.getFileName().toString(), Files.readString(file).strip());
      }
    }
    String url = Objects.requireNonNull(System.getenv("SPRING_DATASOURCE_URL"));
    Audit audit = new Audit(Database.connect(url), answers);
    System.out.println(audit.summary());
    List<String> faults = audit.faults();
    faults.forEach(fault -> System.out.println("WRONG: " + fault));
    System.exit(faults.isEmpty() ? 0 : 1);
  }

  List<String> faults() {
    List<String> faults = new ArrayList<>();
    long seats = sales.stream().map(Sale::seat).distinct().count();
    if (seats != sales.size()) {
      faults.add(sales.size() + " sales share " + seats + " seats");
    }
    if (stock + sales.size() != capacity) {
      faults.add(stock + " in stock and " + sales.size() + " sales do not make " + capacity);
    }
    if (stock != 0) {
      faults.add("the stock ended at " + stock + " with buyers to spare");
    }
    long confirmations = answers.values().stream().filter(Audit::isConfirmation).count();
    if (confirmations != confirmedSales()) {
      faults.add(confirmations + " buyers were given a seat, and " + confirmedSales() + " have it");
    }
    if (sales.stream().anyMatch(sale -> "sold out".equals(answers.get(sale.buyer())))) {
      faults.add("a buyer who was turned away has a seat");
    }
    // The fence alone keeps the counts right. That it never had to act shows that the lock held.
    int stale = Collections.frequency(answers.values(), "stale token");
    if (stale > 0) {
      faults.add(stale + " purchases reached the database with a stale token");
    }
    if (sales.stream().map(Sale::instance).distinct().count() < 2) {
      faults.add("fewer than two instances sold tickets");
    }
    return faults;
  }

  private String summary() {
    return "%d tickets: %d sold, %d in stock. %d buyers were given a seat and %d were turned away."
        .formatted(
            capacity,
            sales.size(),
            stock,
            answers.values().stream().filter(Audit::isConfirmation).count(),
            Collections.frequency(answers.values(), "sold out"));
  }

  private long confirmedSales() {
    return sales.stream()
        .filter(sale -> sale.confirmation().equals(answers.get(sale.buyer())))
        .count();
  }

  private static boolean isConfirmation(String answer) {
    return answer.startsWith("seat ");
  }

  private static int number(JdbcTemplate jdbc, String query) {
    return Objects.requireNonNull(jdbc.queryForObject(query, Integer.class));
  }
}
