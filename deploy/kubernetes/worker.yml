# docs/deploying.md says what these pods need from their nodes.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sprintwright-worker
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: sprintwright-worker }
  template:
    metadata:
      labels: { app: sprintwright-worker }
    spec:
      hostUsers: false
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Time to hand running phases back.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: Localhost, localhostProfile: sprintwright.json }
        # Delete this line where the nodes have no AppArmor.
        appArmorProfile: { type: Localhost, localhostProfile: sprintwright-container }
      containers:
        - name: worker
          image: sprintwright
          args: [worker]
          envFrom:
            - secretRef: { name: sprintwright }
          env:
            # An MCP server that npx starts needs a home that it can write.
            - { name: HOME, value: /data }
            # The default is the number of the node's cores.
            - { name: SPRINTWRIGHT_CONCURRENCY, value: "2" }
          ports:
            - { name: monitor, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /livez, port: monitor }
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /livez, port: monitor }
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: monitor }
            timeoutSeconds: 10
          resources:
            requests: { cpu: "2", memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
            procMount: Unmasked
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
