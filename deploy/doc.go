// Package deploy has no code. Its tests hold the deployment files to their own tools and to the product.
package deploy
