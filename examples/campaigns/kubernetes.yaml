# An indexed Job. The claim is ReadWriteMany, and holds the ringfence binary from the release
# archive, the campaign and its files. Models that need CPython need an image that has it.
apiVersion: batch/v1
kind: Job
metadata:
  name: ringfence
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: ringfence
          image: debian:stable-slim
          command: [/work/ringfence, run, /work/campaign.toml, --out, /work/results]
          env:
            # Kubernetes sets JOB_COMPLETION_INDEX, and does not tell a pod how many there are.
            - name: RINGFENCE_SHARDS
              value: "4"
          resources:
            limits: {cpu: "2", memory: 1Gi}
          volumeMounts:
            - {name: work, mountPath: /work}
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: ringfence}
