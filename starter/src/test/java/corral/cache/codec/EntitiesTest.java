package corral.cache.codec;

import static corral.cache.codec.Trips.HERE;
import static corral.cache.codec.Trips.THERE;
import static corral.cache.codec.Trips.copy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.internal.Key;
import corral.support.Database;
import corral.support.PostgresServer;
import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A7 and A10 for JPA entities, with Hibernate on Postgres. */
class EntitiesTest {

    @Entity(name = "Author")
    static class Author {
        @Id
        Long id;

        String name;

        @OneToMany(mappedBy = "author", cascade = CascadeType.ALL)
        List<Book> books = new ArrayList<>();

        @ElementCollection
        Set<String> prizes = new HashSet<>();

        public Long getId() {
            return id;
        }

        public String getName() {
            return name;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Author author && getId() != null && getId().equals(author.getId());
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    @Entity(name = "Book")
    static class Book {
        @Id
        Long id;

        @ManyToOne(fetch = FetchType.LAZY)
        Author author;
    }

    private static SessionFactory factory;

    private static SessionFactory open(Database database) {
        return new Configuration()
                .addAnnotatedClasses(Author.class, Book.class)
                .setProperty("hibernate.connection.url", database.url())
                .setProperty("hibernate.connection.username", database.user())
                .setProperty("hibernate.connection.password", database.password())
                .setProperty("hibernate.hbm2ddl.auto", "create-only")
                .setProperty("hibernate.generate_statistics", "true")
                .buildSessionFactory();
    }

    @BeforeAll
    static void start() {
        factory = open(PostgresServer.shared().createDatabase());
        Author author = new Author();
        author.id = 1L;
        author.name = "Ann";
        author.prizes.add("gold");
        Book book = new Book();
        book.id = 2L;
        book.author = author;
        author.books.add(book);
        factory.inTransaction(session -> session.persist(author));
    }

    @AfterAll
    static void stop() {
        factory.close();
    }

    @Test
    void whatWasNotLoadedStaysSoAndRunsNoQuery() {
        factory.inTransaction(session -> {
            Book book = session.find(Book.class, 2L);
            session.detach(book.author);
            Author author = session.find(Author.class, 1L);
            long queries = factory.getStatistics().getPrepareStatementCount();

            Author proxy = copy(book).author;
            Author authorCopy = copy(author);
            List<Book> wrapped = copy(Collections.unmodifiableList(author.books));

            assertThat(proxy.getId()).isEqualTo(1);
            assertThatThrownBy(proxy::getName).isInstanceOf(LazyInitializationException.class);
            assertThat(authorCopy.name).isEqualTo("Ann");
            assertThatThrownBy(authorCopy.books::size).isInstanceOf(LazyInitializationException.class);
            assertThatThrownBy(wrapped::size).isInstanceOf(LazyInitializationException.class);
            assertThat(factory.getStatistics().getPrepareStatementCount()).isEqualTo(queries);
        });
    }

    @Test
    void anAttachedProxyIsNotLoaded() {
        factory.inTransaction(session -> {
            Book book = session.find(Book.class, 2L);
            assertThat(copy(book).author.getId()).isEqualTo(1);
            assertThat(Hibernate.isInitialized(book.author)).isFalse();
        });
    }

    @Test
    void whatWasLoadedComesBackAndCanBeMerged() {
        Book copy = factory.fromTransaction(session -> {
            Book book = session.find(Book.class, 2L);
            Author author = (Author) Hibernate.unproxy(book.author);
            Hibernate.initialize(author.books);
            Hibernate.initialize(author.prizes);
            return copy(book);
        });

        assertThat(copy.author.name).isEqualTo("Ann");
        assertThat(copy.author.books).singleElement().isSameAs(copy);
        assertThat(copy.author.prizes).containsExactly("gold");
        assertThat(HERE.isImmutable(copy.author.prizes)).isFalse();
        copy.author.prizes.add("silver");
        factory.inTransaction(
                session -> assertThat(session.merge(copy.author).prizes).containsExactlyInAnyOrder("gold", "silver"));
        factory.inTransaction(session -> session.find(Author.class, 1L).prizes.remove("silver"));
    }

    @Test
    void aProxyIsReadWhereItsSessionFactoryIsUnknown() {
        byte[] bytes;
        try (SessionFactory other = open(PostgresServer.shared().createDatabase())) {
            bytes = other.fromSession(session -> HERE.encode(session.getReference(Author.class, 5L)));
        }
        assertThat(((Author) THERE.decode(bytes)).getId()).isEqualTo(5);
    }

    @Test
    void anEntityItsProxyAndAStubWithItsIdAreOneKey() {
        Author stub = new Author();
        assertThatThrownBy(() -> Trips.keyOf(stub)).hasMessageContaining("equals only itself");
        stub.id = 1L;
        Key key = Trips.keyOf(stub);
        assertThat(Trips.clears(stub)).isFalse();
        factory.inSession(session ->
                assertThat(Trips.keyOf(session.find(Author.class, 1L))).isEqualTo(key));
        factory.inSession(session ->
                assertThat(Trips.keyOf(session.getReference(Author.class, 1L))).isEqualTo(key));
    }

    public record Interceptor(boolean hasAnyUninitializedAttributes) {}

    /** Has the field that Hibernate's bytecode enhancement adds. */
    static class Enhanced {
        transient Object $$_hibernate_attributeInterceptor;
    }

    @Test
    void anEnhancedEntityWithAttributesThatAreNotLoadedIsRefused() {
        Enhanced entity = new Enhanced();
        entity.$$_hibernate_attributeInterceptor = new Interceptor(false);
        assertThat(copy(entity).$$_hibernate_attributeInterceptor).isNull();
        entity.$$_hibernate_attributeInterceptor = new Interceptor(true);
        assertThatThrownBy(() -> HERE.encode(entity)).hasMessageContaining("lazy attributes that are not loaded");
    }
}
