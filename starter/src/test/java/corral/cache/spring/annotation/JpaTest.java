package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.zaxxer.hikari.HikariDataSource;
import corral.cache.internal.Engine;
import corral.cache.spring.CorralAutoConfiguration;
import corral.support.Engines;
import corral.support.Eventually;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.LockModeType;
import jakarta.persistence.Version;
import jakarta.servlet.Filter;
import jakarta.servlet.GenericServlet;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.StatelessSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.cache.Cache;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.mock.web.MockFilterChain;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.hibernate.SharedSessionCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.context.request.ServletWebRequest;

/** A Spring Data JPA repository with the annotations on its interface, with and without open-in-view. */
class JpaTest {

    @Entity(name = "Article")
    static class Article {

        @Id
        @GeneratedValue
        public Long id;

        @Version
        Integer version;

        String shelf;
        int price;
    }

    interface Articles extends JpaRepository<Article, Long> {

        @Override
        @Cacheable("articles")
        Optional<Article> findById(Long id);

        /** A declared query has no transaction of its own. */
        @Cacheable("articles")
        Article getArticleById(Long id);

        Article getUncachedById(Long id);

        @Modifying
        @Query("UPDATE Article SET price = 200 WHERE id = ?1")
        void reprice(Long id);

        @Cacheable("locked")
        @Transactional
        @Lock(LockModeType.PESSIMISTIC_READ)
        Article getLockedById(Long id);

        @Cacheable("shelves")
        Page<Article> findByShelf(String shelf, Pageable page);

        @Override
        @CachePut(cacheNames = "articles", key = "#result.id")
        @CacheEvict(cacheNames = "shelves", allEntries = true)
        <S extends Article> S save(S article);

        @Override
        @CacheEvict(cacheNames = "articles", key = "#p0.id")
        <S extends Article> S saveAndFlush(S article);
    }

    @EnableCaching
    @EnableJpaRepositories(considerNestedRepositories = true)
    @ImportAutoConfiguration({
        DataRedisAutoConfiguration.class,
        CorralAutoConfiguration.class,
        CacheAutoConfiguration.class,
        CorralCachingAutoConfiguration.class
    })
    static class Host {

        @Bean
        Clock clock() {
            return new Clock();
        }

        @Bean
        HikariDataSource dataSource() {
            HikariDataSource pool = new HikariDataSource();
            pool.setDataSource(Fleet.DATABASE.jdbc().getDataSource());
            pool.setMaximumPoolSize(3);
            return pool;
        }

        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource pool) {
            var factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(pool);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Article.class.getName()));
            factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create-only"));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }
    }

    private static ConfigurableApplicationContext context;

    private final Articles articles = context.getBean(Articles.class);
    private final TransactionTemplate transaction =
            new TransactionTemplate(context.getBean(JpaTransactionManager.class));
    private final String shelf = UUID.randomUUID().toString();
    private final Long id = articles.saveAndFlush(article()).id;

    @BeforeAll
    static void start() {
        context = new SpringApplicationBuilder(Host.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .run(
                        "--spring.application.name=jpa",
                        "--corral.allowed-packages=corral.cache.spring.annotation",
                        "--spring.data.redis.host=" + Fleet.REDIS.host(),
                        "--spring.data.redis.port=" + Fleet.REDIS.port());
    }

    @AfterAll
    static void stop() {
        context.close();
    }

    @Test
    void pagesAreCachedUntilASaveEvictsThem() {
        Pageable first = PageRequest.of(0, 1, Sort.by("id"));
        articles.save(article());
        articles.findByShelf(shelf, first);
        setPriceUnannounced(150);

        assertThat(articles.findByShelf(shelf, first).getContent().get(0).price).isEqualTo(100);
        assertThat(articles.findByShelf(shelf, first.next()).getContent().get(0).id)
                .isNotEqualTo(id);
        articles.save(article());
        assertThat(articles.findByShelf(shelf, first).getTotalElements()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSavedEntityIsCachedWithTheVersionThatWasCommitted(boolean inTransaction) {
        Runnable change = () -> {
            Article article = articles.getUncachedById(id);
            article.price = 200;
            articles.save(article);
        };
        if (inTransaction) {
            transaction.executeWithoutResult(status -> change.run());
        } else {
            change.run();
        }

        assertThat(find(true)).extracting("price", "version").containsExactly(200, 1);
    }

    @Test
    void aLoadedEntityThatTheCommitChangesIsNotKept() {
        transaction.executeWithoutResult(status -> find(true).price = 200);

        assertThat(find(true)).extracting("price", "version").containsExactly(200, 1);
    }

    @Test
    void aLoadedEntityThatTheCommitLeavesAloneIsKept() {
        transaction.executeWithoutResult(status -> find(true));
        Eventually.until(() ->
                context.getBean(CorralCacheManager.class).getCache("articles").get(id) != null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"repository's transaction", "no transaction", "caller's transaction"})
    void whatARequestsSessionReadBeforeAnEvictionIsNotKept(String how) throws Exception {
        inRequest(() -> {
            articles.getUncachedById(id);
            Fleet.inBackground(() -> {
                        Article article = articles.getUncachedById(id);
                        article.price = 200;
                        return articles.saveAndFlush(article);
                    })
                    .join();

            Article seen = how.startsWith("caller")
                    ? transaction.execute(status -> find(true))
                    : find(how.startsWith("repository"));
            assertThat(seen.price).isEqualTo(100);
        });

        assertThat(find(true).price).isEqualTo(200);
    }

    @Test
    void aChangeThatARequestNeverSavesIsNotKept() throws Exception {
        inRequest(() -> {
            articles.getUncachedById(id).price = -1;
            assertThat(find(false).price).isEqualTo(-1);
        });

        assertThat(find(true).price).isEqualTo(100);
    }

    @Test
    void aRequestThatHasUsedItsSessionStillFillsTheCache() throws Exception {
        inRequest(() -> {
            articles.getUncachedById(id);
            find(true);
        });
        setPriceUnannounced(150);

        assertThat(find(true).price).isEqualTo(100);
    }

    /** Under open-in-view a request keeps its connection from its first query to its end. */
    @Test
    void requestsThatHoldTheWholePoolDoNotWaitForALoadThatIsQueueingForIt() {
        Long cold = articles.saveAndFlush(article()).id;
        CountDownLatch connected = new CountDownLatch(3);
        CompletableFuture<Boolean> go = new CompletableFuture<>();
        List<CompletableFuture<Boolean>> requests = IntStream.range(0, 3)
                .mapToObj(i -> inRequestLater(() -> {
                    articles.getUncachedById(id);
                    connected.countDown();
                    go.join();
                    assertThat(articles.getArticleById(cold).price).isEqualTo(100);
                }))
                .toList();
        Eventually.until(() -> connected.getCount() == 0);
        CompletableFuture<Article> plain = Fleet.inBackground(() -> articles.getArticleById(cold));
        var pool = context.getBean(HikariDataSource.class).getHikariPoolMXBean();
        Eventually.until(() -> pool.getThreadsAwaitingConnection() > 0);

        go.complete(true);

        assertThat(Fleet.results(requests)).containsOnly(true);
        assertThat(plain.join().price).isEqualTo(100);
    }

    @Test
    void aTransactionThatHasRunNoStatementWaitsForASlowLoad() {
        Clock clock = context.getBean(Clock.class);
        Cache cache = context.getBean(CorralCacheManager.class).getCache("slow");
        CompletableFuture<String> slow = new CompletableFuture<>();
        CompletableFuture<String> leader =
                Fleet.inBackground(() -> transaction.execute(status -> cache.get(id, slow::join)));
        Eventually.until(() -> Engines.of(cache).inspect(String.valueOf(id)).leased());
        CompletableFuture<String> waiter =
                Fleet.inBackground(() -> transaction.execute(status -> cache.get(id, () -> "its own")));
        for (int second = 0; second < 10; second++) {
            clock.forgetWaiters();
            Eventually.until(() -> clock.waiters() > 0 || waiter.isDone());
            clock.advance(Duration.ofSeconds(1));
        }

        slow.complete("shared");

        assertThat(waiter.join()).isEqualTo(leader.join());
    }

    /** A bulk update leaves no entity in the session to show that the row is locked. */
    @Test
    void aTransactionThatHasLockedTheLoadersRowStopsWaiting() {
        Engine<?> locked = Engines.of(context.getBean(CorralCacheManager.class).getCache("locked"));
        CompletableFuture<Boolean> updated = new CompletableFuture<>();
        CompletableFuture<Article> waiter = Fleet.inBackground(() -> transaction.execute(status -> {
            articles.reprice(id);
            updated.complete(true);
            Eventually.until(() -> locked.inspect(String.valueOf(id)).leased());
            return articles.getLockedById(id);
        }));
        updated.join();

        CompletableFuture<Article> loader =
                Fleet.inBackground(() -> transaction.execute(status -> articles.getLockedById(id)));

        assertThat(List.of(waiter.join().price, loader.join().price)).containsOnly(200);
    }

    /** E18. */
    @Test
    void aMissWorksInAJdbcTransactionThatHasUsedOnlyAStatelessSession() {
        StatelessSession stateless = SharedSessionCreator.createSharedStatelessSession(
                context.getBean(EntityManagerFactory.class).unwrap(SessionFactory.class));
        var manager = new DataSourceTransactionManager(context.getBean(DataSource.class));
        manager.addListener(context.getBean(Transactions.class));
        var jdbc = new TransactionTemplate(manager);
        Cache cache = context.getBean(CorralCacheManager.class).getCache("stateless");

        Integer price = jdbc.execute(status -> {
            // With or without a cache, Spring Framework 7.1.0 cannot commit such a transaction.
            status.setRollbackOnly();
            stateless.get(Article.class, id);
            return cache.get(id, () -> stateless.get(Article.class, id).price);
        });

        assertThat(price).isEqualTo(100);
    }

    /** E19. Spring has a read-only transaction's entities loaded as read-only, and Hibernate does not track those. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEntityThatAReadOnlyTransactionHasChangedIsNotSharedIfHibernateCanTell(boolean tracked) {
        transaction.setReadOnly(true);
        transaction.executeWithoutResult(status -> {
            Session session = EntityManagerFactoryUtils.getTransactionalEntityManager(
                            context.getBean(EntityManagerFactory.class))
                    .unwrap(Session.class);
            Article article = articles.getUncachedById(id);
            assertThat(session.isReadOnly(article)).isTrue();
            session.setReadOnly(article, !tracked);
            article.price = -1;
            assertThat(session.isDirty()).isEqualTo(tracked);
            assertThat(find(false).price).isEqualTo(-1);
        });

        assertThat(find(true).price).isEqualTo(tracked ? 100 : -1);
    }

    private static CompletableFuture<Boolean> inRequestLater(Runnable handler) {
        return Fleet.inBackground(() -> assertDoesNotThrow(() -> {
            inRequest(handler);
            return true;
        }));
    }

    private Article article() {
        Article article = new Article();
        article.shelf = shelf;
        article.price = 100;
        return article;
    }

    private Article find(boolean transactional) {
        return transactional ? articles.findById(id).orElseThrow() : articles.getArticleById(id);
    }

    private void setPriceUnannounced(int price) {
        Fleet.DATABASE.jdbc().update("UPDATE article SET price = ? WHERE id = ?", price, id);
    }

    /** Passes through the application's filters, and then the interceptor that Boot uses for open-in-view. */
    private static void inRequest(Runnable handler) throws Exception {
        var openInView = new OpenEntityManagerInViewInterceptor();
        openInView.setEntityManagerFactory(context.getBean(EntityManagerFactory.class));
        var request = new ServletWebRequest(new MockHttpServletRequest());
        var servlet = new GenericServlet() {
            @Override
            public void service(ServletRequest in, ServletResponse out) {
                openInView.preHandle(request);
                try {
                    handler.run();
                } finally {
                    openInView.afterCompletion(request, null);
                }
            }
        };
        new MockFilterChain(
                        servlet, context.getBeanProvider(Filter.class).stream().toArray(Filter[]::new))
                .doFilter(request.getRequest(), new MockHttpServletResponse());
    }
}
