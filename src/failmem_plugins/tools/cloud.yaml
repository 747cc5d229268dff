# The command lines of AWS, Google Cloud, Azure and hosting services.
options: [aws --profile|--region|--output|--query, gcloud --project|--format]
shows: [aws * describe-*|list-*|get-*|ls, gcloud|az ... list|describe|show]
changes: [aws|gcloud|gsutil|az]
bypasses: [gcloud config set, gcloud --project, az account set, aws configure|sso]
secrets:
  - aws configure set aws_secret_access_key|aws_session_token
  - aws --secret-string
  - az login -p|--password
  - vercel|netlify --token|--auth
remedies:
  hang: [AWS_PAGER=|cat, aws --no-cli-pager]
exits:
  aws|gcloud|gsutil|az|flyctl|fly|heroku|vercel|wrangler|firebase|supabase: {any: state}
  doctl|pulumi|cdk|sam|railway|netlify|stripe: {any: state}
errors:
  - pattern: throttlingexception|requestlimitexceeded|\(slowdown\)
    family: ratelimit
    example: 'An error occurred (ThrottlingException) when calling the DescribeStacks operation: Rate exceeded'
  - pattern: expiredtoken|invalidclienttokenid|signaturedoesnotmatch|nocredentialserror
    family: config
    example: 'An error occurred (ExpiredToken) when calling the ListBuckets operation: The provided token has expired.'
  - pattern: must specify a region
    family: config
    example: You must specify a region. You can also configure your region by running "aws configure".
  - pattern: profile .* could not be found
    family: config
    example: The config profile (shop) could not be found
  - pattern: \baz login\b
    family: config
    example: 'ERROR: Please run ''az login'' to setup account.'
