# Records every pod of each node, keeps the last hour on the node, and sends it all to Pyroscope.
# Build IMAGE from packaging/Containerfile.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: perfmap
spec:
  selector:
    matchLabels: { app: perfmap }
  template:
    metadata:
      labels: { app: perfmap }
    spec:
      hostPID: true
      automountServiceAccountToken: false
      containers:
        - name: perfmap
          image: IMAGE
          command:
            - perfmap-record
            # The wildcard fits both cgroup drivers: kubepods.slice and kubepods.
            - --in-cgroup=/host/cgroup/kubepods*
            - --via=read
            - --every=60
            - --keep=60
            - --output=/profiles
            - --exec
            - >-
              perfmap-export --format pprof -i "$1" |
              perfmap-push --url "$PYROSCOPE_URL" --name perfmap --label node="$NODE" -
          env:
            - name: PYROSCOPE_URL
              value: http://pyroscope.monitoring:4040
            # What could not be sent waits here.
            - name: STATE_DIRECTORY
              value: /profiles
            - name: NODE
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
          securityContext:
            privileged: true
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: cgroup, mountPath: /host/cgroup, readOnly: true }
            - { name: profiles, mountPath: /profiles }
      volumes:
        - name: cgroup
          hostPath: { path: /sys/fs/cgroup }
        - name: profiles
          hostPath: { path: /var/lib/perfmap/pods, type: DirectoryOrCreate }
