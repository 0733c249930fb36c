# Webhooks and pages. It starts no sandbox, so it needs nothing from its node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sprintwright-app
spec:
  selector:
    matchLabels: { app: sprintwright-app }
  template:
    metadata:
      labels: { app: sprintwright-app }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: app
          image: sprintwright
          args: [serve, --no-worker]
          envFrom:
            - secretRef: { name: sprintwright }
          ports:
            - { name: http, containerPort: 3000 }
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
            requests: { cpu: 100m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: sprintwright
spec:
  selector: { app: sprintwright-app }
  ports:
    - { name: http, port: 80, targetPort: http }
