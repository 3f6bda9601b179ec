import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** One run of a feature through all of its input. */
final class Pass {
  /** The pieces are also there as strings, which is how Netty's HTTP decoder hands them to a parser. */
  record Input(List<byte[]> pieces, List<String> texts, String variant) {
    Input(List<byte[]> pieces, String variant) {
      this(pieces, pieces.stream().map(each -> new String(each, StandardCharsets.ISO_8859_1)).toList(),
          variant);
    }
  }

  /** A last handler that flushes once for a read. */
  abstract static class Reader extends ChannelInboundHandlerAdapter {
    @Override
    public final void channelReadComplete(ChannelHandlerContext context) {
      context.flush();
    }
  }

  static final int LIMIT = 16 * 1024 * 1024;

  final Input input;
  long messages;
  long sum;
  private final ByteArrayOutputStream sent;

  /** What the channels write is kept in `sent`, unless that is null. */
  Pass(Input input, ByteArrayOutputStream sent) {
    this.input = input;
    this.sent = sent;
  }

  /** As a socket's read leaves it. */
  static ByteBuf asRead(byte[] piece) {
    return ByteBufAllocator.DEFAULT.directBuffer(piece.length).writeBytes(piece);
  }

  void count(long number) {
    messages++;
    sum += number;
  }

  void feed(ChannelHandler... handlers) {
    feed(input.pieces(), handlers);
  }

  /** Gives each of the reads to a new channel, and then closes it. Throws if the channel fails. */
  void feed(List<byte[]> reads, ChannelHandler... handlers) {
    var channel = new EmbeddedChannel(handlers) {
      @Override
      protected void handleOutboundMessage(Object message) {
        ByteBuf output = (ByteBuf) message;
        if (sent != null) sent.writeBytes(ByteBufUtil.getBytes(output));
        output.release();
      }
    };
    for (byte[] each : reads) channel.writeInbound(asRead(each));
    channel.finishAndReleaseAll();
  }

  /** Counts the buffers that it reads, and sends them back. */
  ChannelHandler echo() {
    return new Reader() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object message) {
        count(((ByteBuf) message).readableBytes());
        context.write(message, context.voidPromise());
      }
    };
  }

  /** Counts the buffers that it reads, and drops them. */
  ChannelHandler sink() {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf frame = (ByteBuf) message;
        count(frame.readableBytes());
        frame.release();
      }
    };
  }
}
