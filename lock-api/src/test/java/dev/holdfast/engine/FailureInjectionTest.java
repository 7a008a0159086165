package dev.holdfast.engine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Runs the simulation on a copy of the engine in which any call can throw {@link OutOfMemoryError},
 * until each call that the runs reach has thrown. No rule of safety may break, every attempt must
 * end, and nothing may be left behind. {@code -Dholdfast.simulation.passes} sets how often.
 */
@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FailureInjectionTest {
  private static final int PASSES = Integer.getInteger("holdfast.simulation.passes", 2);
  private static final int RUNS_PER_PASS = 400;
  private static final int FAILURES_PER_RUN = 6;
  private static final String FAILURES = "dev/holdfast/engine/InjectedFailures";

  /** Public, because the test loads a second copy of it beside the engine's. */
  public static final class Pass implements BiFunction<Integer, List<String>, String> {
    @Override
    public String apply(Integer pass, List<String> steps) {
      BitSet reached = new BitSet();
      BitSet failed = new BitSet();
      for (long seed = (long) pass * RUNS_PER_PASS; seed < (pass + 1L) * RUNS_PER_PASS; seed++) {
        InjectedFailures.current = new InjectedFailures(reached, failed, FAILURES_PER_RUN, seed);
        List<String> violations = new Simulation(seed, false).run();
        assertEquals(
            List.of(),
            violations,
            "seed "
                + seed
                + ", failing in "
                + InjectedFailures.current.thrown.stream().map(steps::get).toList());
      }
      assertTrue(reached.cardinality() > 600, "only " + reached.cardinality() + " steps reached");
      assertTrue(failed.cardinality() > 0.95 * reached.cardinality(), "too few steps failed");
      return failed.cardinality() + " of " + reached.cardinality();
    }
  }

  /** Returns the seeds whose runs took other steps when repeated. */
  public static final class Repeats implements Supplier<List<Long>> {
    @Override
    public List<Long> get() {
      return LongStream.range(0, 10).filter(Repeats::varies).boxed().toList();
    }

    private static boolean varies(long seed) {
      // A first run also takes the steps that set classes up.
      traceOf(seed);
      long second = traceOf(seed);
      return traceOf(seed) != second;
    }

    private static long traceOf(long seed) {
      InjectedFailures.current =
          new InjectedFailures(new BitSet(), new BitSet(), FAILURES_PER_RUN, seed);
      new Simulation(seed, false).run();
      return InjectedFailures.current.trace;
    }
  }

  /** Otherwise the seed in a failure's message would not repeat it. */
  @Test
  void aSeedAlwaysTakesTheSameSteps() throws Exception {
    Class<?> repeats = new FailingLoader().loadClass(Repeats.class.getName());
    assertEquals(List.of(), ((Supplier<?>) repeats.getConstructor().newInstance()).get());
  }

  @Test
  @SuppressWarnings("unchecked")
  void noFailureAtAnyStepWedgesANameOrBreaksExclusion() throws Exception {
    FailingLoader loader = new FailingLoader();
    var pass =
        (BiFunction<Integer, List<String>, String>)
            loader.loadClass(Pass.class.getName()).getConstructor().newInstance();
    for (int i = 0; i < PASSES; i++) {
      System.out.println("Steps that failed, of those reached: " + pass.apply(i, loader.steps));
    }
  }

  private static final class FailingLoader extends ClassLoader {
    final List<String> steps = new ArrayList<>();

    FailingLoader() {
      super(FailureInjectionTest.class.getClassLoader());
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
        throws ClassNotFoundException {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null || !name.startsWith(Engine.class.getPackageName())) {
        return loaded != null ? loaded : super.loadClass(name, resolve);
      }
      try (InputStream file = getParent().getResourceAsStream(name.replace('.', '/') + ".class")) {
        byte[] bytes = file.readAllBytes();
        Class<?> original = getParent().loadClass(name);
        if (original.getProtectionDomain().equals(Engine.class.getProtectionDomain())
            && !original.isSynthetic()
            && !original.equals(StackRoom.class)) {
          bytes = withFailures(bytes, name.substring(name.lastIndexOf('.') + 1));
        }
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }

    private byte[] withFailures(byte[] original, String type) {
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      ClassVisitor visitor =
          new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(
                int access, String name, String descriptor, String signature, String[] thrown) {
              MethodVisitor next = super.visitMethod(access, name, descriptor, signature, thrown);
              return name.equals("<clinit>") ? next : new FailingCalls(next, type + "." + name);
            }
          };
      new ClassReader(original).accept(visitor, 0);
      if (type.equals("Line") || type.equals("OwnClaim")) {
        MethodVisitor hashCode =
            writer.visitMethod(Opcodes.ACC_PUBLIC, "hashCode", "()I", null, null);
        hashCode.visitVarInsn(Opcodes.ALOAD, 0);
        callHashOf(hashCode);
        hashCode.visitInsn(Opcodes.IRETURN);
        hashCode.visitMaxs(0, 0);
      }
      return writer.toByteArray();
    }

    private static void callHashOf(MethodVisitor method) {
      method.visitMethodInsn(
          Opcodes.INVOKESTATIC, FAILURES, "hashOf", "(Ljava/lang/Object;)I", false);
    }

    private final class FailingCalls extends MethodVisitor {
      private final String method;
      private int line;

      FailingCalls(MethodVisitor next, String method) {
        super(Opcodes.ASM9, next);
        this.method = method;
      }

      @Override
      public void visitLineNumber(int number, Label start) {
        line = number;
        super.visitLineNumber(number, start);
      }

      @Override
      public void visitMethodInsn(int code, String owner, String name, String type, boolean itf) {
        // Failing here would stand for the user's listener throwing, which is not run again.
        if (!(method.equals("EngineLease.tellOnce") && name.equals("accept"))) {
          mayFail(name);
        }
        if (method.equals("ThreadHolds$Owner.hashCode") && !owner.equals("java/lang/String")) {
          callHashOf(mv);
        } else {
          super.visitMethodInsn(code, owner, name, type, itf);
        }
      }

      @Override
      public void visitInvokeDynamicInsn(
          String name, String type, Handle bootstrap, Object... arguments) {
        mayFail(name);
        super.visitInvokeDynamicInsn(name, type, bootstrap, arguments);
      }

      private void mayFail(String callee) {
        visitLdcInsn(steps.size());
        super.visitMethodInsn(Opcodes.INVOKESTATIC, FAILURES, "beforeCall", "(I)V", false);
        steps.add(method + ":" + line + " calling " + callee);
      }
    }
  }
}
