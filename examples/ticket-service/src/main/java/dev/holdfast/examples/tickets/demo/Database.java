package dev.holdfast.examples.tickets.demo;

import java.sql.SQLException;
import org.h2.tools.Server;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Serves an H2 database with one event on loopback. Arguments: the port, the number of tickets. */
public final class Database {
  private Database() {}

  public static void main(String[] arguments) throws SQLException {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    create(connect("jdbc:h2:mem:tickets;DB_CLOSE_DELAY=-1"), Integer.parseInt(arguments[1]));
    System.out.println(Server.createTcpServer("-tcpPort", arguments[0]).start().getStatus());
  }

  /** Connects with the credentials that the service has. */
  static JdbcTemplate connect(String url) {
    return new JdbcTemplate(
        new DriverManagerDataSource(
            url,
            System.getenv("SPRING_DATASOURCE_USERNAME"),
            System.getenv("SPRING_DATASOURCE_PASSWORD")));
  }

  static void create(JdbcTemplate jdbc, int tickets) {
    jdbc.execute("runscript from 'classpath:tickets.sql'");
    jdbc.update("insert into event (id, capacity, stock) values (1, ?, ?)", tickets, tickets);
  }
}
