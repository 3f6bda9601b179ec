import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.CompositeByteBuf;

/** The job of features/buffers.cpp. */
final class BufferJobs {
  private static final int RECORD_SIZE = 32;
  private static final ByteBuf EMPTY_LINE = Pass.asRead(new byte[] {'\r', '\n', '\r', '\n'});

  private BufferJobs() {}

  static void buffers(Pass run) {
    for (byte[] piece : run.input.pieces()) {
      ByteBuf input = Pass.asRead(piece);
      switch (run.input.variant()) {
        case "numbers" -> copyNumbers(run, input);
        case "parts" -> linkParts(run, input);
        default -> run.count(ByteBufUtil.indexOf(EMPTY_LINE, input));
      }
      input.release();
    }
  }

  private static void copyNumbers(Pass run, ByteBuf input) {
    ByteBuf copied = ByteBufAllocator.DEFAULT.directBuffer();
    while (input.isReadable()) copied.writeInt(input.readInt());
    while (copied.isReadable()) run.count(copied.readUnsignedInt());
    copied.release();
  }

  private static void linkParts(Pass run, ByteBuf input) {
    CompositeByteBuf linked = ByteBufAllocator.DEFAULT.compositeDirectBuffer(Integer.MAX_VALUE);
    while (input.isReadable()) linked.addComponent(true, input.readRetainedSlice(RECORD_SIZE));
    while (linked.isReadable()) {
      run.count(linked.readUnsignedInt());
      linked.skipBytes(RECORD_SIZE - Integer.BYTES);
    }
    linked.release();
  }
}
