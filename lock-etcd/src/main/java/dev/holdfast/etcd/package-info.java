/**
 * Holdfast on etcd. An {@code etcd://} URL needs none of these types; {@link
 * dev.holdfast.etcd.EtcdBackend} wraps a jetcd client that the application already has.
 */
@NullMarked
package dev.holdfast.etcd;

import org.jspecify.annotations.NullMarked;
