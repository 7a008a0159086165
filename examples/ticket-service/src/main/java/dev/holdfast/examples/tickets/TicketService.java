package dev.holdfast.examples.tickets;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** One instance of the service. */
@SpringBootApplication(proxyBeanMethods = false)
public final class TicketService {
  private TicketService() {}

  public static void main(String[] arguments) {
    SpringApplication.run(TicketService.class, arguments);
  }
}
