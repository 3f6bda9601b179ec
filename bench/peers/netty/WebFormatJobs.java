import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.cookie.Cookie;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.netty.handler.codec.http.multipart.DefaultHttpDataFactory;
import io.netty.handler.codec.http.multipart.HttpData;
import io.netty.handler.codec.http.multipart.HttpPostMultipartRequestDecoder;
import io.netty.handler.codec.http.multipart.InterfaceHttpData;
import java.nio.charset.StandardCharsets;

/** The jobs of features/web_formats.cpp. Text stays bytes, as it does there, which spares a decoding. */
final class WebFormatJobs {
  private static final int UNLIMITED = -1;

  private WebFormatJobs() {}

  static void multipart(Pass run) {
    var request = new DefaultHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, "/");
    request.headers()
        .set(HttpHeaderNames.CONTENT_TYPE, "multipart/form-data; boundary=" + run.input.variant());
    var decoder = new HttpPostMultipartRequestDecoder(
        new DefaultHttpDataFactory(false), request, StandardCharsets.ISO_8859_1, UNLIMITED, UNLIMITED);
    for (byte[] piece : run.input.pieces()) {
      var content = new DefaultHttpContent(Pass.asRead(piece));
      decoder.offer(content);
      content.release();
    }
    decoder.offer(LastHttpContent.EMPTY_LAST_CONTENT);
    for (InterfaceHttpData part : decoder.getBodyHttpDatas()) {
      run.count(part.getName().length() + ((HttpData) part).length());
    }
    decoder.destroy();
  }

  static void form(Pass run) {
    for (String text : run.input.texts()) {
      long size = 0;
      var decoder = new QueryStringDecoder(text, StandardCharsets.ISO_8859_1, false);
      for (var field : decoder.parameters().entrySet()) {
        for (String value : field.getValue()) size += field.getKey().length() + value.length();
      }
      run.count(size);
    }
  }

  static void cookies(Pass run) {
    for (String text : run.input.texts()) {
      long size = 0;
      for (Cookie each : ServerCookieDecoder.LAX.decodeAll(text)) {
        size += each.name().length() + each.value().length();
      }
      run.count(size);
    }
  }
}
