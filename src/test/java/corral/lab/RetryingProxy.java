package corral.lab;

import static io.netty.channel.ChannelFutureListener.CLOSE_ON_FAILURE;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.pool.AbstractChannelPoolHandler;
import io.netty.channel.pool.ChannelHealthChecker;
import io.netty.channel.pool.ChannelPool;
import io.netty.channel.pool.FixedChannelPool;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.FutureListener;
import io.netty.util.concurrent.Promise;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Does HAProxy's job in the demo that needs only a JDK: round robin over the instances that are ready, and the next
 * instance for a GET that gets no answer. One thread runs all of it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write closes its channel, and that is handled
final class RetryingProxy implements AutoCloseable {

    private static final String LOOPBACK = "127.0.0.1";
    private static final int MAX_BODY_BYTES = 4 << 20;
    private static final int MAX_REQUESTS_PER_INSTANCE = 1000;
    private static final int QUEUE_MILLIS = 500;
    private static final int TIMEOUT_SECONDS = 30;
    private static final AttributeKey<Promise<FullHttpResponse>> ANSWER = AttributeKey.valueOf("answer");

    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final Map<Integer, ChannelPool> pools = new HashMap<>();
    private final Supplier<List<Integer>> readyPorts;
    private int turn;

    RetryingProxy(int port, Supplier<List<Integer>> readyPorts) {
        this.readyPorts = readyPorts;
        new ServerBootstrap()
                .group(loop)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel client) {
                        client.pipeline()
                                .addLast(new HttpServerCodec(), new HttpServerKeepAliveHandler())
                                .addLast(new HttpObjectAggregator(MAX_BODY_BYTES), new FromClient());
                    }
                })
                .bind(LOOPBACK, port)
                .syncUninterruptibly();
    }

    private void forward(FullHttpRequest request, Iterator<Integer> ports, Channel client) {
        if (!ports.hasNext() || !client.isActive()) {
            request.release();
            client.writeAndFlush(unavailable());
            return;
        }
        FutureListener<FullHttpResponse> relay = answer -> {
            if (answer.isSuccess()) {
                request.release();
                client.writeAndFlush(answer.getNow());
            } else {
                boolean safe = List.of(HttpMethod.GET, HttpMethod.HEAD).contains(request.method());
                forward(request, safe ? ports : Collections.emptyIterator(), client);
            }
        };
        Promise<FullHttpResponse> answer = loop.next().newPromise();
        answer.addListener(relay);
        FutureListener<Channel> send = connection -> {
            if (connection.isSuccess()) {
                connection.getNow().attr(ANSWER).set(answer);
                connection.getNow().writeAndFlush(request.retainedDuplicate()).addListener(CLOSE_ON_FAILURE);
            } else {
                answer.setFailure(connection.cause());
            }
        };
        pools.computeIfAbsent(ports.next(), this::pool).acquire().addListener(send);
    }

    private ChannelPool pool(int port) {
        return new FixedChannelPool(
                new Bootstrap().group(loop).channel(NioSocketChannel.class).remoteAddress(LOOPBACK, port),
                new AbstractChannelPoolHandler() {
                    @Override
                    public void channelCreated(Channel instance) {
                        instance.pipeline()
                                .addLast(new ReadTimeoutHandler(TIMEOUT_SECONDS), new HttpClientCodec())
                                .addLast(new HttpObjectAggregator(MAX_BODY_BYTES), new FromInstance(port));
                    }
                },
                ChannelHealthChecker.ACTIVE,
                FixedChannelPool.AcquireTimeoutAction.FAIL,
                QUEUE_MILLIS,
                MAX_REQUESTS_PER_INSTANCE,
                MAX_REQUESTS_PER_INSTANCE);
    }

    private static FullHttpResponse unavailable() {
        FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.SERVICE_UNAVAILABLE);
        response.content()
                .writeCharSequence(
                        "{\"title\":\"Service Unavailable\",\"status\":503,\"detail\":\"No instance answered\"}",
                        StandardCharsets.UTF_8);
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, "application/problem+json")
                .set(HttpHeaderNames.CONTENT_LENGTH, response.content().readableBytes())
                .set(HttpHeaderNames.RETRY_AFTER, 1);
        return response;
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private final class FromClient extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            if (request.decoderResult().isFailure()) {
                context.writeAndFlush(
                        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.BAD_REQUEST));
                return;
            }
            List<Integer> ports = new ArrayList<>(readyPorts.get());
            Collections.rotate(ports, turn++);
            forward(request.retain(), ports.iterator(), context.channel());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }

    private final class FromInstance extends SimpleChannelInboundHandler<FullHttpResponse> {
        private final int port;

        FromInstance(int port) {
            this.port = port;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            Promise<FullHttpResponse> answer = context.channel().attr(ANSWER).getAndSet(null);
            if (!HttpUtil.isKeepAlive(response)) {
                context.close();
            }
            pools.get(port).release(context.channel());
            answer.setSuccess(response.retain());
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            Promise<FullHttpResponse> answer = context.channel().attr(ANSWER).getAndSet(null);
            if (answer != null) {
                pools.get(port).release(context.channel());
                answer.setFailure(new IllegalStateException("The instance closed the connection"));
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }
}
