/** Integration tests of open cases on real workers: retries, key order, probing and ACLs. */
package io.sidetrack.connect.cases;
