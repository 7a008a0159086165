package dev.holdfast.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.HexFormat;

/**
 * The one-to-one encoding of lock names. Bytes outside {@code [A-Za-z0-9_.:-]} become {@code %XX},
 * and so do the dots of the names {@code .} and {@code ..}. An encoded name is safe as a path
 * segment, inside a hash tag and in a log.
 */
public final class Names {
  private static final int MAX_BYTES = 1024;
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private Names() {}

  /**
   * Encodes a name, to at most 3,072 characters.
   *
   * @throws IllegalArgumentException unless it is well-formed text of 1 to 1,024 UTF-8 bytes
   */
  public static String encode(String name) {
    if (name.isEmpty()) {
      throw new IllegalArgumentException("A lock name must not be empty");
    }
    if (name.equals(".") || name.equals("..")) {
      return "%2E".repeat(name.length());
    }
    return name.length() <= MAX_BYTES && isPlain(name) ? name : escape(name);
  }

  /** Decodes a stored name. Text that is no valid encoding, such as another tool's, is kept. */
  public static String decode(String key) {
    try {
      String name = URLDecoder.decode(key, UTF_8);
      return encode(name).equals(key) ? name : key;
    } catch (IllegalArgumentException notOurs) {
      return key;
    }
  }

  private static String escape(String name) {
    if (!UTF_8.newEncoder().canEncode(name)) {
      throw new IllegalArgumentException("A lock name must not hold an unpaired surrogate");
    }
    byte[] bytes = name.getBytes(UTF_8);
    if (bytes.length > MAX_BYTES) {
      throw new IllegalArgumentException(
          "A lock name has at most 1,024 UTF-8 bytes, but this one has " + bytes.length);
    }
    StringBuilder key = new StringBuilder(bytes.length + 16);
    for (byte b : bytes) {
      if (isPlain((char) b)) {
        key.append((char) b);
      } else {
        HEX.toHexDigits(key.append('%'), b);
      }
    }
    return key.toString();
  }

  private static boolean isPlain(String name) {
    for (int i = 0; i < name.length(); i++) {
      if (!isPlain(name.charAt(i))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isPlain(char c) {
    return (c >= 'a' && c <= 'z')
        || (c >= 'A' && c <= 'Z')
        || (c >= '0' && c <= ':')
        || c == '_'
        || c == '.'
        || c == '-';
  }
}
