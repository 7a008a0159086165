package dev.holdfast.tck.broken;

import dev.holdfast.spi.Backend;
import dev.holdfast.spi.BackendProvider;
import dev.holdfast.spi.BackendUrl;
import dev.holdfast.spi.Capability;
import dev.holdfast.spi.ClaimStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.tck.broken.TutorialStore.Setup;
import java.net.InetSocketAddress;
import java.util.Set;

/** Serves {@code tutorial://host:port}, which is correct, and {@code tutorial://host:port/FLAW}. */
public final class TutorialProvider implements BackendProvider {
  @Override
  public Set<String> schemes() {
    return Set.of("tutorial");
  }

  @Override
  public Backend create(BackendUrl url) {
    InetSocketAddress server = url.endpoints(6379).get(0);
    if (url.path().isEmpty()) {
      return context -> new TutorialStore(new Setup(server, context));
    }
    Flaw flaw = Flaw.valueOf(url.path());
    return new Backend() {
      @Override
      public ClaimStore open(StoreContext context) {
        return flaw.open(new Setup(server, context));
      }

      @Override
      public Set<Capability> capabilities() {
        return flaw.capabilities();
      }
    };
  }
}
