package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.annotation.CacheEntry;
import corral.cache.annotation.CacheEvictEach;
import corral.cache.annotation.CacheEvictTags;
import corral.cache.annotation.CacheableEach;
import corral.host.Hosts.Host;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;

/** Corral's own annotations where they are wrong, and where Corral is not the cache. */
class CorralsAnnotationsTest {

    @RegisterExtension
    final Hosts hosts = new Hosts();

    static class NoCollection {
        @CacheableEach("c")
        public Map<Long, String> wrong(long id) {
            return Map.of();
        }
    }

    static class TwoCollections {
        @CacheEvictEach("c")
        public void wrong(List<Long> ids, Set<String> roles) {}
    }

    static class OneValue {
        @CacheableEach("c")
        public String wrong(List<Long> ids) {
            return "";
        }
    }

    static class NoResultId {
        @CacheableEach("c")
        public List<String> wrong(List<Long> ids) {
            return List.of();
        }
    }

    static class OtherKeys {
        @CacheableEach("c")
        public Map<String, String> wrong(List<Long> ids) {
            return Map.of();
        }
    }

    static class Sorted {
        @CacheableEach("c")
        public java.util.SortedMap<Long, String> wrong(List<Long> ids) {
            return new TreeMap<>();
        }
    }

    interface Api {
        @CacheEvictEach("things")
        void drop(List<String> keys);
    }

    static class Base {
        public void drop(List<String> keys) {}
    }

    static class Inheriting extends Base implements Api {}

    static class NoCache {
        @CacheableEach
        public Map<Long, String> wrong(List<Long> ids) {
            return Map.of();
        }
    }

    static class BothKinds {
        @Cacheable("c")
        @CacheableEach("c")
        public Map<Long, String> wrong(List<Long> ids) {
            return Map.of();
        }
    }

    static class EntryAlone {
        @CacheEntry(ttl = "1s")
        public String wrong() {
            return "";
        }
    }

    static class BadTtl {
        @Cacheable("c")
        @CacheEntry(ttl = "2 weeks")
        public String wrong() {
            return "";
        }
    }

    static class BareTag {
        @CacheEvictTags("tenant:acme")
        public void wrong() {}
    }

    static class EarlyResult {
        @CacheEvictTags(value = "#result", beforeInvocation = true)
        public String wrong() {
            return "";
        }
    }

    @ParameterizedTest
    @CsvSource({
        "NoCollection, a collection of ids",
        "TwoCollections, Name the one that has the ids",
        "OneValue, returns a Map by id",
        "NoResultId, needs a resultId",
        "OtherKeys, keys of java.lang.String",
        "Sorted, order of a sorted collection",
        "NoCache, Name a cache",
        "BothKinds, cannot be combined",
        "EntryAlone, needs a @Cacheable",
        "BadTtl, is not an expression",
        "BareTag, single quotes",
        "EarlyResult, no #result"
    })
    void aMistakeStopsStartUpAndNamesTheMethod(String bean, String cause) throws ClassNotFoundException {
        Class<?> type = Class.forName(getClass().getName() + "$" + bean);

        assertThatThrownBy(() -> hosts.start(context -> context.registerBean(type)))
                .rootCause()
                .hasMessageContainingAll(bean + ".wrong", cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"corral.enabled=false", "spring.cache.type=simple"})
    void withAnotherCacheTheyLeaveNoOldValue(String setting) {
        Products.Table table = new Products.Table();
        Host host = hosts.start(
                context -> {
                    context.registerBean(Menus.class);
                    context.registerBean(Products.class, () -> new Products(table));
                },
                setting,
                "spring.cache.type=simple".equals(setting) ? "unused=0" : "spring.cache.type=simple");
        Menus menus = host.bean(Menus.class);
        Products products = host.bean(Products.class);
        menus.menu("acme", 1, () -> "old");
        menus.save("acme", 2, () -> "old");
        products.find(1);
        products.find(1);

        menus.evict("tenant:acme");
        products.deleteAll(new ArrayList<>(List.of(1L)));

        assertThat(List.of(1, 2)).map(id -> menus.menu("acme", id, () -> "new")).containsOnly("new");
        assertThat(host.bean(CacheManager.class).getCache("menus").get("acme2")).isNull();
        assertThat(products.find(1)).isPresent();
        assertThat(products.findAll(List.of(1L, 2L))).hasSize(2);
        assertThat(table.loaded()).containsExactly(1L, 1L, 1L, 2L);
    }

    @Test
    void oneOnAnInterfaceCountsWhereTheClassInheritsTheMethod() {
        Host host = hosts.start(context -> context.registerBean(Inheriting.class));
        host.read("key", "old");

        host.bean(Api.class).drop(List.of("key"));

        assertThat(host.read("key", "new")).isEqualTo("new");
    }

    @Test
    void aCacheThatTheHostWrapsIsNotGivenAValueWithTags() {
        Host host = hosts.start(context -> {
            context.registerBean(Menus.class);
            context.registerBean(CachingConfigurer.class, () -> new CachingConfigurer() {
                @Override
                public CacheManager cacheManager() {
                    return new org.springframework.cache.transaction.TransactionAwareCacheManagerProxy(
                            context.getBean(CacheManager.class));
                }
            });
        });
        Menus menus = host.bean(Menus.class);
        menus.menu("acme", 1, () -> "old");
        menus.logo("acme", "old").block();

        menus.evict("tenant:acme");

        assertThat(menus.menu("acme", 1, () -> "new")).isEqualTo("new");
        assertThat(menus.logo("acme", "new").block()).isEqualTo("new");
    }
}
