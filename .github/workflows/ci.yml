name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          # The rolling upgrade's test builds the released commit.
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      # The runner brings Chrome and chromedriver. With CI set, a missing program fails its tests.
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends faketime haproxy nginx-light pgbouncer prometheus redis-server varnish
      - run: |
          RELEASED_JAR=$(.ci/released-jar)
          export RELEASED_JAR
          ./mvnw -B -ntp -Plint,containers,libraries -DexcludedGroups=nothing verify
      - run: .ci/example

  compose:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: docker compose up --build --wait --wait-timeout 600
      - run: .github/smoke-test.sh
      - name: An edit to application.yml needs only a restart
        run: |
          sed -i 's/strategy: layered/strategy: xfetch/' src/main/resources/application.yml
          docker compose restart pricing-1 pricing-2 pricing-3
          timeout 120 sh -c 'until curl -fsS localhost:8090/api/state |
            jq -e "all(.instances[]; .settings.strategy == \"xfetch\")"; do sleep 2; done'
      - name: The image builds without buildx
        run: DOCKER_BUILDKIT=0 docker build -f src/main/docker/Dockerfile .
      - name: A stopped demo stays stopped when Docker restarts
        run: |
          docker compose stop
          sudo systemctl restart docker
          sleep 10
          test -z "$(docker compose ps --quiet)"
      - if: failure()
        run: docker compose logs --tail 200
