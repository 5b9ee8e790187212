package corral.prices;

import static java.lang.annotation.RetentionPolicy.RUNTIME;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;
import static org.springframework.http.MediaType.APPLICATION_PROBLEM_JSON_VALUE;

import io.swagger.v3.oas.annotations.OpenAPIDefinition;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.headers.Header;
import io.swagger.v3.oas.annotations.info.Info;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.servers.Server;
import java.lang.annotation.Retention;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.ProblemDetail;

/** The OpenAPI description, kept apart so that the controller stays readable. */
@Configuration(proxyBeanMethods = false)
@OpenAPIDefinition(info = @Info(title = "Corral", version = "1"), servers = @Server(url = "/"))
class PricesApi {

    @Retention(RUNTIME)
    @Operation(operationId = "listRegions", summary = "List the regions")
    @interface ListRegions {}

    @Retention(RUNTIME)
    @Operation(operationId = "getPrices", summary = "Get a region's prices by category")
    @ApiResponse(
            responseCode = "200",
            description = "The prices",
            content = @Content(mediaType = APPLICATION_JSON_VALUE, schema = @Schema(implementation = Prices.class)),
            headers = {
                @Header(
                        name = "Age",
                        description = "Seconds since the query started",
                        schema = @Schema(type = "integer")),
                @Header(name = "Cache-Control", description = "RFC 9111 and 5861", schema = @Schema(type = "string")),
                @Header(name = "Cache-Status", description = "RFC 9211", schema = @Schema(type = "string")),
                @Header(name = "X-Accel-Expires", description = "For nginx", schema = @Schema(type = "string")),
                @Header(name = "ETag", description = "For If-None-Match", schema = @Schema(type = "string"))
            })
    @ApiResponse(responseCode = "304", description = "If-None-Match names these prices", content = @Content)
    @ApiResponse(
            responseCode = "400",
            description = "The region is malformed",
            content =
                    @Content(
                            mediaType = APPLICATION_PROBLEM_JSON_VALUE,
                            schema = @Schema(implementation = ProblemDetail.class)))
    @ApiResponse(
            responseCode = "404",
            description = "There is no such region",
            content =
                    @Content(
                            mediaType = APPLICATION_PROBLEM_JSON_VALUE,
                            schema = @Schema(implementation = ProblemDetail.class)))
    @ApiResponse(
            responseCode = "503",
            description = "There is nothing to serve",
            content =
                    @Content(
                            mediaType = APPLICATION_PROBLEM_JSON_VALUE,
                            schema = @Schema(implementation = ProblemDetail.class)),
            headers = @Header(name = "Retry-After", description = "In seconds", schema = @Schema(type = "integer")))
    @interface GetPrices {}
}
