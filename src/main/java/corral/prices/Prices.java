package corral.prices;

import com.fasterxml.jackson.annotation.JsonFormat;
import io.swagger.v3.oas.annotations.media.Schema;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;

/** One region's prices, over the products that have a competitor quote and sold in the last hour. */
record Prices(
        String region,

        @Schema(description = "When the query started")
        @JsonFormat(pattern = "uuuu-MM-dd'T'HH:mm:ss.SSSX", timezone = "UTC")
        Instant computedAt,

        @Schema(description = "Ordered by id") List<Category> categories) {

    record Category(
            @Schema(implementation = Long.class) BigDecimal categoryId,
            @Schema(description = "The mean of the quotes") BigDecimal marketPrice,

            @Schema(description = "The median of the quotes")
            BigDecimal median,

            @Schema(description = "Units sold, less refunds. It has a fraction only if the quantities do")
            BigDecimal demandLastHour) {}
}
