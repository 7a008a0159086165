package dev.holdfast.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.jna.Platform;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * One look at who is whose parent. On Linux it is a single pass over /proc, because {@link
 * ProcessHandle#descendants()} starts again whenever the number of processes has grown, so a
 * command that keeps forking could put off its own KILL.
 */
final class ProcessTable {
  private final Map<Long, List<Long>> children = new HashMap<>();
  private final Set<Long> zombies = new HashSet<>();

  ProcessTable() {
    if (Platform.isLinux()) {
      for (String entry : Objects.requireNonNull(new File("/proc").list(), "cannot read /proc")) {
        if (Character.isDigit(entry.charAt(0))) {
          read(Long.parseLong(entry));
        }
      }
    } else {
      ProcessHandle.allProcesses()
          .forEach(child -> child.parent().ifPresent(parent -> add(parent.pid(), child.pid())));
    }
  }

  private void read(long pid) {
    try (InputStream file = new FileInputStream("/proc/" + pid + "/stat")) {
      // "pid (name) state parent ...", where the name may hold spaces and brackets.
      String stat = new String(file.readNBytes(256), ISO_8859_1);
      String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", 3);
      if (fields.length == 3) {
        add(Long.parseLong(fields[1]), pid);
        if (fields[0].equals("Z")) {
          zombies.add(pid);
        }
      }
    } catch (IOException gone) {
      // It ended after the listing, or is another user's and hidden.
    }
  }

  private void add(long parent, long child) {
    children.computeIfAbsent(parent, key -> new ArrayList<>()).add(child);
  }

  /** Returns the descendants, parents before their children. */
  List<ProcessHandle> descendantsOf(ProcessHandle root) {
    List<Long> pids = new ArrayList<>(List.of(root.pid()));
    Set<Long> seen = new HashSet<>(pids); // An id that is reused during the pass can make a cycle.
    for (int i = 0; i < pids.size(); i++) {
      children.getOrDefault(pids.get(i), List.of()).stream().filter(seen::add).forEach(pids::add);
    }
    return pids.stream().skip(1).flatMap(pid -> ProcessHandle.of(pid).stream()).toList();
  }

  boolean isZombie(ProcessHandle process) {
    return zombies.contains(process.pid());
  }
}
