# Terraform, OpenTofu and Ansible.
folders: [terraform|tofu -chdir]
checks: [terraform|tofu validate|plan, terraform|tofu fmt -check, tflint]
looks: [terraform|tofu output|show|providers, terraform|tofu state list|show]
prepares: [terraform|tofu init|fmt|get]
changes: [terraform|tofu|terragrunt|ansible|ansible-playbook]
destroys: [terraform|tofu taint, terraform|tofu -replace|-reconfigure|-migrate-state]
bypasses: [terraform|tofu workspace select, TF_WORKSPACE=*]
equivalents:
  - [terraform, tofu]
remedies:
  dependency: [terraform|tofu init]
  state: [terraform|tofu init]
exits:
  terraform|tofu -detailed-exitcode: {2: benign}
  terraform fmt -check: {3: benign}
  terraform|tofu|terragrunt|ansible-playbook|nginx: {any: config}
errors:
  - pattern: error acquiring the state lock
    family: lock
    example: 'Error: Error acquiring the state lock'
  - pattern: no value for required variable
    family: config
    kind: missing-variable
    example: 'Error: No value for required variable'
  - pattern: required plugins are not installed|missing required provider|module not installed
    family: dependency
    example: 'Error: Module not installed'
  - pattern: unsupported terraform core version
    family: dependency
    kind: wrong-version
    example: 'Error: Unsupported Terraform Core version'
  - pattern: inconsistent dependency lock|plan is stale|initialization required
    family: state
    example: 'Error: Inconsistent dependency lock file'
