package corral.cache.spring.annotation

import corral.cache.annotation.CacheEvictEach
import corral.cache.annotation.CacheableEach
import corral.support.Eventually
import java.util.concurrent.CompletableFuture
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.future.await
import kotlinx.coroutines.future.future
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.springframework.cache.annotation.CacheEvict
import org.springframework.cache.annotation.CachePut
import org.springframework.cache.annotation.Cacheable

/** E10: Kotlin's suspending functions, on both of the fleet's instances. */
class SuspendTest {

    data class Stock(val item: String, val left: Int)

    open class Warehouse(private val runs: AtomicInteger, private val gate: CompletableFuture<Int>) {

        @Cacheable("stock")
        open suspend fun stock(id: String): Stock {
            runs.incrementAndGet()
            return Stock(id, gate.await())
        }

        @Cacheable("stock", key = "#p0")
        open suspend fun anything(id: String, body: suspend () -> String?): String? = body()

        @Cacheable("stock")
        open suspend fun many(id: String): Flow<Int> = flowOf(runs.incrementAndGet(), 0)

        @CachePut("stock", key = "#p0")
        open suspend fun restock(id: String, left: Int) = Stock(id, left)

        @CacheableEach("stock")
        open suspend fun stocks(ids: List<String>): Map<String, Stock> =
            ids.associateWith { Stock(it, runs.incrementAndGet()) }

        @CacheEvictEach("stock")
        open suspend fun forgetAll(ids: List<String>) {}

        @CacheEvict("stock")
        open suspend fun forget(id: String) {}
    }

    private val fleet = Fleet.Kind.CORRAL.fleet()
    private val id = fleet.item()
    private val runs = AtomicInteger()
    private val gate = CompletableFuture<Int>()
    private val here = warehouseOn(fleet.a)
    private val there = warehouseOn(fleet.b)

    @Test
    fun sixCallersShareOneLoad() {
        val calls = List(6) { i ->
            CoroutineScope(Dispatchers.Default).future { (if (i % 2 == 0) here else there).stock(id) }
        }
        Eventually.until { runs.get() + fleet.a.clock().timers() + fleet.b.clock().timers() >= 6 }
        gate.complete(7)

        assertThat(Fleet.results(calls)).containsOnly(Stock(id, 7))
        assertThat(runs).hasValue(1)
    }

    @Test
    fun aPutAndAnEvictionAreMadeBeforeTheirFunctionsReturn(): Unit = runBlocking {
        gate.complete(7)

        here.restock(id, 9)
        assertThat(there.stock(id).left).isEqualTo(9)
        there.forget(id)
        assertThat(there.stock(id).left).isEqualTo(7)
    }

    @Test
    fun aBatchSharesItsEntriesWithSingleCalls(): Unit = runBlocking {
        gate.complete(7)
        here.restock(id, 9)

        assertThat(there.stocks(listOf(id, "$id too")).values.map { it.left }).containsExactly(9, 1)
        assertThat(here.stock("$id too").left).isEqualTo(1)
        there.forgetAll(listOf(id))
        assertThat(here.stock(id).left).isEqualTo(7)
    }

    @Test
    fun aNullAndAFlowAreCached(): Unit = runBlocking {
        assertThat(here.anything(id) { null }).isNull()
        assertThat(there.anything(id) { "loaded again" }).isNull()
        assertThat(here.many("$id flow").toList()).isEqualTo(there.many("$id flow").toList()).containsExactly(1, 0)
    }

    @Test
    fun theFunctionHasItsCallersContextAndMayCallItselfForTheSameKey(): Unit = runBlocking(CoroutineName("ann")) {
        val name = here.anything(id) { here.anything(id) { currentCoroutineContext()[CoroutineName]?.name } }

        assertThat(name).isEqualTo("ann")
    }

    @Test
    fun anExceptionReachesTheCaller() {
        assertThatThrownBy { runBlocking { here.anything(id) { throw IllegalArgumentException("not valid") } } }
            .isExactlyInstanceOf(IllegalArgumentException::class.java)
            .hasMessage("not valid")
    }

    private fun warehouseOn(instance: Fleet.Instance) =
        instance.context().beanFactory.initializeBean(Warehouse(runs, gate), "warehouse $id") as Warehouse
}
