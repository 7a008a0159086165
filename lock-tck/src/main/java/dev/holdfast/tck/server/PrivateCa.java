package dev.holdfast.tck.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A new certificate authority and one server certificate that it signed, as PEM files that closing
 * deletes. It needs {@code openssl} on the path. Immutable.
 */
public final class PrivateCa implements AutoCloseable {
  private static final String NEW_KEY =
      " -config openssl.cnf -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
          + " -pkeyopt ec_param_enc:named_curve";

  private final TempDirectory files = TempDirectory.create("ca");

  private PrivateCa() {}

  /** Makes one whose server certificate is for {@code localhost} and {@code 127.0.0.1}. */
  public static PrivateCa create() {
    return createFor("DNS:localhost,IP:127.0.0.1");
  }

  /**
   * Makes one whose server certificate is for other names, to test that clients verify them.
   *
   * @param subjectAltNames such as {@code DNS:other.invalid}
   */
  public static PrivateCa createFor(String subjectAltNames) {
    PrivateCa ca = new PrivateCa();
    try {
      ca.issue(subjectAltNames);
      return ca;
    } catch (IOException failure) {
      ca.close();
      throw new UncheckedIOException("Cannot make certificates with openssl", failure);
    }
  }

  /** Returns the authority's certificate, which clients trust. */
  public Path caCertificate() {
    return files.path().resolve("ca.pem");
  }

  /** Returns the server's certificate. It is also good for a client or a peer. */
  public Path serverCertificate() {
    return files.path().resolve("server.pem");
  }

  /** Returns the server's key, in PKCS #8 with no password. */
  public Path serverKey() {
    return files.path().resolve("server-key.pem");
  }

  /** Returns the server's key and certificate in one file, as a ZooKeeper key store. */
  public Path serverKeyAndCertificate() {
    return files.path().resolve("server-both.pem");
  }

  @Override
  public void close() {
    files.close();
  }

  private void issue(String subjectAltNames) throws IOException {
    files.write(
        "openssl.cnf",
        List.of(
            "[req]",
            "distinguished_name=subject",
            "[subject]",
            "[authority]",
            "basicConstraints=critical,CA:TRUE",
            "keyUsage=critical,keyCertSign",
            "[server]",
            "extendedKeyUsage=serverAuth,clientAuth",
            "subjectAltName=" + subjectAltNames));
    openssl(
        "req -x509 -sha256 -days 30 -extensions authority -subj /CN=holdfast-test-ca"
            + " -keyout ca-key.pem -out ca.pem"
            + NEW_KEY);
    openssl("req -subj /CN=holdfast-test-server -keyout server-key.pem -out server.csr" + NEW_KEY);
    openssl(
        "x509 -req -sha256 -days 30 -in server.csr -CA ca.pem -CAkey ca-key.pem -set_serial 2"
            + " -extfile openssl.cnf -extensions server -out server.pem");
    Files.writeString(
        serverKeyAndCertificate(),
        Files.readString(serverKey()) + Files.readString(serverCertificate()));
  }

  private void openssl(String arguments) throws IOException {
    Process process =
        new ProcessBuilder(("openssl " + arguments).split(" "))
            .directory(files.path().toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(output);
    }
  }
}
