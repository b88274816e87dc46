# A StatefulSet that declares OnDelete, as the charts of Vault and Mimir do.
apiVersion: v2
name: ondelete
version: 0.1.0
