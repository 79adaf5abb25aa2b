# A cluster of three, on the host's ports 7001 to 7003, with consoles on 8001 to 8003:
#   GRIDIS_PASSWORD=... GRIDIS_CLUSTER_SECRET=... docker compose -f packaging/compose.yaml up --build
name: gridis

x-member: &member
  build:
    context: ..
    dockerfile: packaging/Dockerfile
  command:
    - --cluster-expect=3
    - --cluster-join=gridis1:6379,gridis2:6379,gridis3:6379
    - --admin-port=8080
    - --requirepass=${GRIDIS_PASSWORD:?choose the password of the operator}
  environment:
    GRIDIS_CLUSTER_SECRET: ${GRIDIS_CLUSTER_SECRET:?choose a long random secret for the members}
  restart: unless-stopped
  stop_grace_period: 1m

services:
  gridis1: {<<: *member, hostname: gridis1, volumes: ["data1:/data"], ports: ["127.0.0.1:7001:6379", "127.0.0.1:8001:8080"]}
  gridis2: {<<: *member, hostname: gridis2, volumes: ["data2:/data"], ports: ["127.0.0.1:7002:6379", "127.0.0.1:8002:8080"]}
  gridis3: {<<: *member, hostname: gridis3, volumes: ["data3:/data"], ports: ["127.0.0.1:7003:6379", "127.0.0.1:8003:8080"]}

volumes: {data1: {}, data2: {}, data3: {}}
