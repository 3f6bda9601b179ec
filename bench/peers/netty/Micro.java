import io.netty.buffer.AdaptiveByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import java.util.Scanner;

/**
 * Times one of Netty's small operations. Each line of standard input gives the seconds for a round, and is
 * answered with the nanoseconds for one operation. The JVM stays up between rounds so that it stays warm.
 */
public final class Micro {
  /** Performs an operation many times, and returns once all of that work is done. */
  interface Batch {
    int SIZE = 100_000;

    void run() throws Exception;
  }

  public static void main(String[] arguments) {
    try (var input = new Scanner(System.in)) {
      EventLoop loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()).next();
      String[] parts = String.join(" ", arguments).split(" --timers=");
      Batch batch = named(parts[0], loop, parts.length > 1 ? Integer.parseInt(parts[1]) : 1_000_000);
      while (input.hasNextLine()) {
        double seconds = Double.parseDouble(input.nextLine());
        System.out.println(parts[0].equals("timer_memory") ? ((TimerBatch) batch).bytesForOne : time(batch, seconds));
      }
    } catch (Exception | LinkageError error) {
      System.err.println("netty: " + error);
      System.exit(1);
    }
    System.exit(0); // The loop's thread would keep the JVM alive.
  }

  private static Batch named(String name, EventLoop loop, int timers) throws InterruptedException {
    return switch (name) {
      case "buffer adaptive" -> new BufferBatch(loop, new AdaptiveByteBufAllocator());
      case "buffer pooled" -> new BufferBatch(loop, PooledByteBufAllocator.DEFAULT);
      case "task" -> new TaskBatch(loop);
      case "timer", "timer_memory" -> new TimerBatch(loop, timers);
      default -> throw new IllegalArgumentException(
          "usage: Micro buffer adaptive|buffer pooled|task|timer|timer_memory [--timers=N]");
    };
  }

  private static double time(Batch batch, double seconds) throws Exception {
    long started = System.nanoTime();
    long operations = 0;
    long elapsed;
    do {
      batch.run();
      operations += Batch.SIZE;
      elapsed = System.nanoTime() - started;
    } while (elapsed < seconds * 1e9);
    return (double) elapsed / operations;
  }
}
