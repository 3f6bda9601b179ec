import io.netty.channel.EventLoop;

/** Hands tasks to an event loop from another thread, and waits until the last of them has run. */
final class TaskBatch implements Micro.Batch {
  /** One object serves for every task, so nothing is allocated. */
  private static final class Counter implements Runnable {
    long runs;

    @Override
    public void run() {
      runs++;
    }
  }

  private final EventLoop loop;

  TaskBatch(EventLoop loop) {
    this.loop = loop;
  }

  @Override
  public void run() throws Exception {
    var counter = new Counter();
    for (int i = 0; i < SIZE; i++) loop.execute(counter);
    if (loop.submit(() -> counter.runs).get() != SIZE) throw new IllegalStateException("a task was lost");
  }
}
