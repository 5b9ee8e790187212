FROM maven:3.9.16-eclipse-temurin-25 AS build
WORKDIR /build
COPY pom.xml ./
COPY db db
COPY starter/pom.xml starter/
COPY starter/src/main starter/src/main
COPY src/pom.xml src/
COPY src/main src/main
# These goals, unlike `package`, do not download the tests' embedded servers.
# A cache mount would save downloads, but a Docker without the buildx plugin refuses one.
RUN mvn -B -ntp compile jar:jar spring-boot:repackage
# Unpacked, the jar starts sooner, and the lab's main class can be put on a plain class path.
RUN java -Djarmode=tools -jar target/corral.jar extract --destination app

# Alpine, because the health checks need its wget.
FROM eclipse-temurin:25-jre-alpine
WORKDIR /app
COPY --from=build /build/app ./
USER 10001:10001
EXPOSE 8080
CMD ["java", "-jar", "corral.jar"]
