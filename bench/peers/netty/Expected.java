import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;

/** Checks a reply about as cheaply as Sluice's clients do with memcmp. */
final class Expected {
  private static final int MOST_BY_WORDS = 256;

  private Expected() {}

  /** A long reply goes part by part, with vector instructions. */
  static boolean matches(ByteBuf reply, ByteBuf expected) {
    if (reply.readableBytes() != expected.readableBytes()) return false;
    if (reply.readableBytes() <= MOST_BY_WORDS) return ByteBufUtil.equals(reply, expected);
    int offset = 0;
    for (var part : reply.nioBuffers()) {
      if (part.mismatch(expected.nioBuffer(offset, part.remaining())) != -1) return false;
      offset += part.remaining();
    }
    return true;
  }
}
