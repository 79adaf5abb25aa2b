# A cluster of three, which clients reach at gridis:6379. Name your image below, and then:
#   kubectl create secret generic gridis --from-literal=password=... --from-literal=cluster-secret=...
#   kubectl apply -f packaging/kubernetes.yaml
apiVersion: v1
kind: Service
metadata:
  name: gridis
spec:
  selector: {app: gridis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: v1
kind: Service
metadata:
  name: gridis-members
spec:
  clusterIP: None
  # No member is ready until they have found each other.
  publishNotReadyAddresses: true
  selector: {app: gridis}
  ports:
    - {name: peer, port: 16379}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gridis
spec:
  # Every partition has three replicas, however many members there are.
  maxUnavailable: 1
  selector:
    matchLabels: {app: gridis}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gridis
spec:
  serviceName: gridis-members
  replicas: 3
  # The first pod cannot be ready before the others have started.
  podManagementPolicy: Parallel
  # Time for a restarted member to catch up, before the next is stopped.
  minReadySeconds: 30
  selector:
    matchLabels: {app: gridis}
  template:
    metadata:
      labels: {app: gridis}
    spec:
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, fsGroup: 65532}
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: gridis}}}
        - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: gridis}}}
      containers:
        - name: gridis
          image: gridis
          args:
            # As many as replicas. Raise both together.
            - --cluster-expect=3
            - --cluster-join=gridis-members:6379
            - --cluster-announce-hostname=$(POD).gridis-members.$(NAMESPACE).svc
            - --cluster-zone=$(ZONE)
            - --admin-port=8080
            - --requirepass=$(GRIDIS_PASSWORD)
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            # This is empty, and so no zone, unless your Kubernetes copies the node's label to the pod.
            - {name: ZONE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}}
            - {name: GRIDIS_PASSWORD, valueFrom: {secretKeyRef: {name: gridis, key: password}}}
            - {name: GRIDIS_CLUSTER_SECRET, valueFrom: {secretKeyRef: {name: gridis, key: cluster-secret}}}
          ports:
            - {name: redis, containerPort: 6379}
            - {name: peer, containerPort: 16379}
            - {name: admin, containerPort: 8080}
          # The admin port opens only once the log has been checked.
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 3
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
