package dev.holdfast.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.holdfast.tck.BackendFixture;
import dev.holdfast.tck.server.EtcdServer;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.options.DeleteOption;
import io.etcd.jetcd.options.GetOption;

/** A started server, seen from outside the lock API through a jetcd client of its own. */
class EtcdFixture implements BackendFixture {
  final EtcdServer server;

  EtcdFixture(EtcdServer started) {
    server = started;
  }

  @Override
  public String url() {
    return server.url();
  }

  @Override
  public void restart() throws Exception {
    server.restart();
  }

  /** A new client each time, since an old one would be backing off after a restart. */
  Client newJetcdClient() {
    return Client.builder().endpoints("http://" + server.address()).build();
  }

  @Override
  public void dropClaims(String namespace, String name) throws Exception {
    try (Client client = newJetcdClient()) {
      DeleteOption all = DeleteOption.builder().isPrefix(true).build();
      client.getKVClient().delete(bytes(namespace + "/" + name + "/"), all).get(30, SECONDS);
    }
  }

  /** Counts keys. etcd counts watches only for the whole server, as {@code WatchTest} uses. */
  @Override
  public long leftovers(String namespace) throws Exception {
    return read(namespace + "/", GetOption.builder().withCountOnly(true)).getCount();
  }

  GetResponse read(String prefix, GetOption.Builder option) throws Exception {
    try (Client client = newJetcdClient()) {
      return client.getKVClient().get(bytes(prefix), option.isPrefix(true).build()).get(30, SECONDS);
    }
  }

  static ByteSequence bytes(String text) {
    return ByteSequence.from(text, UTF_8);
  }

  @Override
  public void close() {
    server.close();
  }
}
