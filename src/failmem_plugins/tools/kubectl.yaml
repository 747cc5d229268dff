# Kubernetes and Helm.
options: [kubectl|oc|helm -n|--namespace|--context|-f|-o|-l|-c]
shows: [kubectl|oc get|describe|logs|top|explain|diff|version, helm list|status|get|template|history]
checks: [helm lint]
prepares: [helm dependency|dep build]
changes: [kubectl|oc|helm]
destroys: [kubectl|oc cordon|taint|replace, kubectl|oc scale --replicas=0]
bypasses: [kubectl|oc config use-context|set-context, kubectx|kubens, kubectl|oc|helm -n|-A]
secrets: [kubectl|oc --token, helm --password, kubectl|oc create secret --from-literal]
exits:
  kubectl diff: {1: benign}
  kubectl auth can-i: {1: benign}
  kubectl|oc|helm|eksctl|kustomize|argocd|flux|minikube|kind: {any: state}
errors:
  - pattern: no context exists|context .* does not exist
    family: config
    example: 'error: no context exists with the name: "shop"'
  - pattern: doesn't have a resource type
    family: usage
    kind: bad-value
    example: 'error: the server doesn''t have a resource type "pods2"'
