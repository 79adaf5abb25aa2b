# A cluster of three, on the host's ports 7001 to 7003, with consoles on 8001 to 8003:
#   GRIDIS_PASSWORD=... GRIDIS_CLUSTER_SECRET=... docker compose -f packaging/compose.yaml up --build
name: gridis

x-member: &member
  build:
    context: ..
    dockerfile: packaging/Dockerfile
  environment:
    GRIDIS_CLUSTER_SECRET: ${GRIDIS_CLUSTER_SECRET:?choose a long random secret for the members}
  restart: unless-stopped
  stop_grace_period: 1m

x-password: &password ${GRIDIS_PASSWORD:?choose the operator's password}

services:
  gridis1:
    <<: *member
    command: [--requirepass, *password, --admin-port, "8080", --cluster-announce-hostname, gridis1, --cluster-init]
    ports: ["127.0.0.1:7001:6379", "127.0.0.1:8001:8080"]
    volumes: ["data1:/data"]
  gridis2:
    <<: *member
    command: [--requirepass, *password, --admin-port, "8080", --cluster-announce-hostname, gridis2, --cluster-join, "gridis1:6379"]
    ports: ["127.0.0.1:7002:6379", "127.0.0.1:8002:8080"]
    volumes: ["data2:/data"]
    depends_on: [gridis1]
  gridis3:
    <<: *member
    command: [--requirepass, *password, --admin-port, "8080", --cluster-announce-hostname, gridis3, --cluster-join, "gridis1:6379"]
    ports: ["127.0.0.1:7003:6379", "127.0.0.1:8003:8080"]
    volumes: ["data3:/data"]
    depends_on: [gridis1]

volumes:
  data1:
  data2:
  data3:
