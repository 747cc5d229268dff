# Where programs that have no file of their own take a password or a key. A flag whose name says
# so, such as --password or --api-key, needs no entry.
secrets:
  # Databases, queues and directories
  - mysqlimport|mysqlcheck|mysqlshow|mysqlpump|mysqlbinlog|mysqlsh|mariadb-dump|mariadb-admin -p*
  - mysqladmin password
  - mongoexport|mongoimport|mongostat|mongotop|mongofiles|cqlsh|cypher-shell|mycli -p
  - valkey-cli|keydb-cli|redis-benchmark -a
  - bcp|osql|isql|mssql-cli|mosquitto_pub|mosquitto_sub|ipmitool -P
  - influx -t
  - couchbase-cli|cbq|beeline|rabbitmqadmin -p
  - neo4j-admin ... set-initial-password
  - rabbitmqctl add_user|change_password|authenticate_user *
  - mosquitto_passwd * *
  - ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldapcompare|ldappasswd -w
  - ldappasswd|slappasswd -s
  - ldappasswd -a
  # Transfers and remote machines
  - http|https|xh|xhs -a
  - ncftp|ncftpget|ncftpput|rdesktop|evil-winrm|useradd|usermod -p
  - plink|pscp|psftp|putty -pw
  - ab -A|-P
  - snmpget|snmpwalk|snmpset|snmpbulkwalk -c|-A|-X
  - swaks -ap
  - wpa_passphrase *
  - nmcli ... password|wifi-sec.psk
  - rclone obscure
  - mc alias set * * *
  - mc admin user add * *
  # Archives, keys and certificates
  - 7za|7zz|7zr|rar|unrar -p*
  - rar -hp*
  - zipcloak -P
  - keytool|jarsigner -storepass|-keypass|-srcstorepass|-deststorepass|-srckeypass|-destkeypass|-new
  - security unlock-keychain|create-keychain -p
  - security import -P
  - security add-generic-password|add-internet-password -w
  - security set-key-partition-list -k
  - openssl -K|-hmac
  - openssl passwd
  - pdftk ... input_pw|user_pw|owner_pw
  - pdftotext|pdftoppm -upw|-opw
  # Signing in, and publishing
  - nerdctl|buildah|skopeo|crane|oras|oc|cf|argocd|cosign|regctl|helm ... login -p
  - cf auth *
  - twine upload -p
  - poetry|uv|hatch publish -p|-t|-a
  - poetry config pypi-token.*
  - poetry config http-basic.* *
  - composer config http-basic.* *
  - composer config github-oauth.*|gitlab-token.*|bearer.*
  - bundle config ... *.com|*.io|*.org|*.net
  - cargo login
  - vault|bao operator unseal
  - dotnet nuget push -k|-sk
  - dotnet nuget add|update source -p
  - nuget setapikey
  - vsce|ovsx publish -p
  - snyk auth
  - ngrok authtoken
  - ngrok config add-authtoken|add-api-key
  - doctl|vercel|codecov -t
  - glab auth login -t
  - bw unlock
  - bw login *
  # Storing a secret
  - pulumi config set *assword*|*ecret*|*oken*|*Key*
  - dotnet user-secrets set *
  - ansible-vault encrypt_string
  - aws --secret-binary|--master-user-password|--token-code
  - az keyvault secret set --value
  - az sql|postgres|mysql|acr -p
  - netlify env:set *KEY*|*TOKEN*|*SECRET*|*PASS*
  - glab variable set *KEY*|*TOKEN*|*SECRET*|*PASS*
  - consul kv put *password*|*secret*|*token*
  - etcdctl put *password*|*secret*|*token*
