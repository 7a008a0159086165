package dev.holdfast.engine;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimEvents;
import dev.holdfast.spi.ClaimState;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The claims that a client may have in the store, by id. It routes the store's news to them. */
final class Tickets implements ClaimEvents {
  private final String idPrefix;
  private final AtomicLong lastNumber = new AtomicLong();
  private final Map<String, Ticket> byId = new ConcurrentHashMap<>();

  Tickets(String clientId) {
    idPrefix = clientId + "-";
  }

  Ticket issue(Line line, LockKey lock) {
    Claim claim = new Claim(lock.key(), idPrefix + lastNumber.incrementAndGet(), lock.limit());
    Ticket ticket = new Ticket(line, claim);
    byId.put(claim.id(), ticket);
    return ticket;
  }

  void forget(Ticket ticket) {
    byId.remove(ticket.claim.id());
  }

  Collection<Ticket> all() {
    return byId.values();
  }

  @Override
  public void granted(String claimId, long grantNumber) {
    push(claimId, ClaimState.granted(grantNumber));
  }

  @Override
  public void gone(String claimId) {
    push(claimId, ClaimState.absent());
  }

  @Override
  public void changed(String claimId) {
    push(claimId, ClaimState.unknown());
  }

  private void push(String claimId, ClaimState news) {
    Ticket ticket = byId.get(claimId);
    if (ticket != null) {
      ticket.line.onNews(ticket, news);
    }
  }
}
