import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.EventLoop;

/** Takes and releases a direct buffer of 256 bytes on an event loop, where the thread caches apply. */
final class BufferBatch implements Micro.Batch {
  private static final int BUFFER_SIZE = 256;

  private final EventLoop loop;
  private final ByteBufAllocator allocator;

  BufferBatch(EventLoop loop, ByteBufAllocator allocator) {
    this.loop = loop;
    this.allocator = allocator;
  }

  @Override
  public void run() throws Exception {
    // The total is checked so that the compiler has to produce every buffer.
    long total = loop.submit(this::takeAndRelease).get();
    if (total < (long) SIZE * BUFFER_SIZE) throw new IllegalStateException("a buffer was too small");
  }

  private long takeAndRelease() {
    long total = 0;
    for (int i = 0; i < SIZE; i++) {
      ByteBuf buffer = allocator.directBuffer(BUFFER_SIZE);
      total += buffer.capacity();
      buffer.release();
    }
    return total;
  }
}
