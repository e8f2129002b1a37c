apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
rotateCertificates: true
# Nothing can connect to the guest, and it has neither iptables nor a name server.
enableServer: false
healthzPort: 0
makeIPTablesUtilChains: false
resolvConf: ""
# The image can't be pulled again, and the guest is too small for the default reserves.
imageGCHighThresholdPercent: 100
evictionHard: { memory.available: 1Mi }
runtimeRequestTimeout: 10m
