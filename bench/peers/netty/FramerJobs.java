import io.netty.handler.codec.DelimiterBasedFrameDecoder;
import io.netty.handler.codec.Delimiters;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import io.netty.handler.codec.json.JsonObjectDecoder;
import io.netty.handler.codec.protobuf.ProtobufVarint32FrameDecoder;

/** The jobs of features/framers.cpp. */
final class FramerJobs {
  private FramerJobs() {}

  static void delimiter(Pass run) {
    run.feed(new DelimiterBasedFrameDecoder(Pass.LIMIT, Delimiters.nulDelimiter()), run.sink());
  }

  static void fixedLength(Pass run) {
    run.feed(new FixedLengthFrameDecoder(Integer.parseInt(run.input.variant())), run.sink());
  }

  static void varint(Pass run) {
    run.feed(new ProtobufVarint32FrameDecoder(), run.sink());
  }

  static void json(Pass run) {
    run.feed(new JsonObjectDecoder(Pass.LIMIT), run.sink());
  }
}
