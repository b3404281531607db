# A real Keycloak, from Maven, with Argseal's mapper. It needs Java 17 or later.
keycloak="$PWD/.tools/keycloak-26.7.3"
mapper="$PWD/packaging/keycloak"
built="$keycloak/built-$(cat "$mapper/argseal.js" "$mapper"/META-INF/* | cksum | cut -d' ' -f1)"
have mvn || install_packages maven default-jre-headless
if [ ! -e "$built" ]; then
  mvn --quiet --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
    -Dartifact=org.keycloak:keycloak-quarkus-dist:26.7.3:tar.gz -DoutputDirectory="$PWD/.tools"
  rm -rf "$keycloak"
  tar -xzf .tools/keycloak-quarkus-dist-26.7.3.tar.gz -C .tools
  rm .tools/keycloak-quarkus-dist-26.7.3.tar.gz
  python3 -m zipfile -c "$keycloak/providers/argseal.jar" "$mapper/META-INF" "$mapper/argseal.js"
  env -i PATH="$PATH" HOME="$keycloak" JAVA_OPTS_APPEND=-XX:TieredStopAtLevel=1 \
    "$keycloak/bin/kc.sh" build --db=dev-mem --features=scripts >/dev/null
  touch "$built"
fi
ARGSEAL_KEYCLOAK="$keycloak" go test -tags interop -count=1 -v ./e2e/interop/keycloak
