package dev.holdfast.tck;

/** The ways in which a store can be out of reach. */
enum Outage {
  PARTITION,
  REFUSED_CONNECTIONS,
  LOST_REPLIES,
  FROZEN_SERVER;

  void begin(Relay relay) {
    switch (this) {
      case PARTITION -> relay.partition();
      case REFUSED_CONNECTIONS -> relay.refuse();
      case LOST_REPLIES -> relay.dropReplies();
      case FROZEN_SERVER -> relay.holdRequests();
    }
  }
}
