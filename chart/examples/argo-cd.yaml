# docs/chart.md, under GitOps, explains this. On OpenShift, apply openshift-gitops.yaml first.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: karpenter-reaper
  namespace: openshift-gitops # or argocd
  # Without this, deleting the Application leaves the passes running.
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: karpenter-reaper
  source:
    repoURL: https://git.example.com/platform/karpenter-reaper.git
    targetRevision: main
    path: chart
    helm:
      # Each sync then updates the CRD, before the workloads.
      skipCrds: false
      valuesObject:
        argoCD: true
        dryRun: true
        image:
          repository: registry.example.com/karpenter-reaper
        aws:
          roleArn: arn:aws:iam::123456789012:role/karpenter-reaper
          audience: openshift # sts.amazonaws.com on EKS
        serviceMonitor: { enabled: true }
        prometheusRule: { enabled: true }
  # Kubernetes before 1.31 drops this field, which would leave the Application out of sync.
  ignoreDifferences:
    - group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      name: clusterrecords.karpenter-reaper.io
      jsonPointers: [/spec/versions/0/selectableFields]
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    # The namespace must outlive the Application: the hook that takes our finalizers off runs in it.
    syncOptions: [CreateNamespace=true]
    # OpenShift GitOps may create workloads only in a namespace with this label. Leave it out for any other Argo CD.
    managedNamespaceMetadata:
      labels:
        argocd.argoproj.io/managed-by: openshift-gitops
    # Those rights come a moment after the namespace, so the first try may be refused.
    retry:
      limit: 5
