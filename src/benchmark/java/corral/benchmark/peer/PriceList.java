package corral.benchmark.peer;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** The response as objects. */
record PriceList(String region, Instant computedAt, List<Category> categories) implements Serializable {
    record Category(long categoryId, BigDecimal marketPrice, BigDecimal median, long demandLastHour)
            implements Serializable {}

    static PriceList parse(byte[] json) {
        return JsonMapper.shared().readValue(json, PriceList.class);
    }

    byte[] toJson() {
        return JsonMapper.shared().writeValueAsBytes(this);
    }
}
