import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.redis.ArrayHeaderRedisMessage;
import io.netty.handler.codec.redis.DefaultBulkStringRedisContent;
import io.netty.handler.codec.redis.DefaultLastBulkStringRedisContent;
import io.netty.handler.codec.redis.ErrorRedisMessage;
import io.netty.handler.codec.redis.FullBulkStringRedisMessage;
import io.netty.handler.codec.redis.RedisMessage;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;

/** Answers ECHO. It gathers a command's words itself, without Netty's two aggregators. */
final class RedisEcho extends ChannelInboundHandlerAdapter {
  private static final ByteBuf ECHO = Unpooled.copiedBuffer("ECHO", StandardCharsets.US_ASCII);
  private static final RedisMessage UNKNOWN = new ErrorRedisMessage("ERR unknown command");

  private final ArrayList<ByteBuf> words = new ArrayList<>();
  private long wordCount;
  private ByteBuf unfinishedWord;

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof ArrayHeaderRedisMessage header) {
      wordCount = header.length();
    } else if (message instanceof DefaultBulkStringRedisContent piece) {
      ByteBuf content = piece.content();
      unfinishedWord = unfinishedWord == null ? content : Unpooled.wrappedBuffer(unfinishedWord, content);
      if (piece instanceof DefaultLastBulkStringRedisContent) finishWord(context);
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.flush();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (unfinishedWord != null) unfinishedWord.release();
    releaseWords();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  private void finishWord(ChannelHandlerContext context) {
    words.add(unfinishedWord);
    unfinishedWord = null;
    if (words.size() < wordCount) return;
    boolean known = wordCount == 2 && ByteBufUtil.equals(words.getFirst(), ECHO);
    RedisMessage reply = known ? new FullBulkStringRedisMessage(words.removeLast()) : UNKNOWN;
    context.write(reply, context.voidPromise());
    releaseWords();
  }

  private void releaseWords() {
    while (!words.isEmpty()) words.removeLast().release();
  }
}
